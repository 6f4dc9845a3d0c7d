.PHONY: controllers

controllers: ## Build the Argo Rollouts, Kueue and Knative controllers that e2e runs
	go -C $(CURDIR)/test run ./tools/build

e2e: controllers
