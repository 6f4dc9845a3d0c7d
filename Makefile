.DEFAULT_GOAL := help

export CGO_ENABLED ?= 0

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
LDFLAGS = -s -w -X github.com/rollout-gate/rollout-gate/internal/cli.version=$(VERSION)

# `$(TOOL) NAME` prints the path of a pinned program, which it installs on first use.
TOOL = go -C $(CURDIR)/test run ./cmd/tool
# Results are never cached, since Go cannot see that the binary under test has changed.
SUITE = go -C $(CURDIR)/test test -count=1
LINTED_MODULES ?= . test test/wrappers/tekton test/wrappers/argo test/compare/exporter

.PHONY: help build test test-race test-install lint e2e e2e-cluster demo

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-15s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/rollout-gate
	go build -ldflags '$(LDFLAGS)' -o bin/rollout-gate ./cmd/rollout-gate

test: ## Run the unit tests
	go test $(TESTFLAGS) ./...

test-race: ## Run the unit tests under the race detector, which needs a C compiler
	CGO_ENABLED=1 go test -race $(TESTFLAGS) ./...

test-install: ## Test `go install` from a module archive and from a git URL
	$(SUITE) $(TESTFLAGS) ./install

# Each checkout has its own cache, since golangci-lint would report cached findings under another checkout's paths.
lint: ## Run go vet and golangci-lint
	linter=$$($(TOOL) golangci-lint) || exit; \
	export GOLANGCI_LINT_CACHE="$${linter%/*}/../lint-cache-$$(pwd | cksum | cut -d ' ' -f 1)"; \
	for module in $(LINTED_MODULES); do \
		(cd $$module && go vet ./... && "$$linter" run --config $(CURDIR)/.golangci.yml ./...) || exit; \
	done

e2e: ## Test the binary against a real control plane; TESTFLAGS='-run NAME' picks tests
	$(SUITE) -p 1 -timeout 40m $(TESTFLAGS) ./toolbox ./testbed/... ./e2e/...

# Few tests run at once, since a swamped kubelet reports crashes later than any gate could wait.
e2e-cluster: ## Test with real pods in the cluster of KUBECONFIG; needs REGISTRY and BUSYBOX_IMAGE
	$(SUITE) -p 1 -parallel 3 -timeout 60m $(TESTFLAGS) ./cluster/...

demo: ## Gate a good, a slower, a stalled and a paused rollout on a throwaway control plane
	@go -C test run ./demo

include $(wildcard *.mk test/*.mk test/*/*.mk)
