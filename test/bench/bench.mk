.PHONY: bench test-counts

bench: ## Measure the binary beside kubectl; WORK=one picks one kind of work
	$(SUITE) -timeout 30m -run '^$$' -bench 'BesideKubectl/$(WORK)' -benchtime 1x ./bench $(TESTFLAGS)

test-counts: ## Test how many requests, bytes and decodes a run costs
	$(SUITE) -timeout 20m $(TESTFLAGS) ./bench
