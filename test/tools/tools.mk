.PHONY: controllers

controllers: ## Build the third-party controllers that e2e runs
	go -C $(CURDIR)/test run ./tools/build

e2e: controllers
