.PHONY: faults soak

faults: ## Test the binary under faults, with a short run of seeded rollouts
	$(SUITE) -timeout 30m $(TESTFLAGS) ./faults

soak: ## Run 200 seeded rollouts under faults; SEED is the first, ROLLOUTS how many
	$(SUITE) -timeout 90m -v $(TESTFLAGS) ./faults -run Rollouts -rollouts $(or $(ROLLOUTS),200) -seed $(or $(SEED),1)
