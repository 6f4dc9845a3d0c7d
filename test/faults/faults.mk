.PHONY: faults soak soak-rollouts soak-actions

faults: ## Test the binary under faults, with a short run of seeded rollouts
	$(SUITE) -timeout 30m $(TESTFLAGS) ./faults

soak: soak-actions soak-rollouts ## Run both of the long fault suites

soak-actions: ## Run 500 seeded rollbacks, aborts and promotions under faults; SEED is the first, ACTIONS how many
	$(SUITE) -timeout 90m -v $(TESTFLAGS) ./faults -run ActionsUnderFaults -actions $(or $(ACTIONS),500) -seed $(or $(SEED),1)

soak-rollouts: ## Run 200 seeded rollouts under faults; SEED is the first, ROLLOUTS how many
	$(SUITE) -timeout 90m -v $(TESTFLAGS) ./faults -run Rollouts -rollouts $(or $(ROLLOUTS),200) -seed $(or $(SEED),1)
