.PHONY: test-compare bench-compare

test-compare: ## Test --compare against a real Prometheus and real exporters
	$(SUITE) $(TESTFLAGS) ./compare

bench-compare: ## Measure how often --compare is right, in seeded experiments
	$(SUITE) -timeout 2h -v -run TestExperiments ./compare -experiments 100 -seed 3000
