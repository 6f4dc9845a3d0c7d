# The image and the release archives. docs/releasing.md explains how they are published.

REVISION ?= $(shell git rev-parse HEAD 2>/dev/null)
# `tools` picks the image that also holds Helm and kubectl.
IMAGE_TARGET ?=
IMAGE ?= localhost/rollout-gate:$(VERSION)$(addprefix -,$(IMAGE_TARGET))
# Docker counts only if its engine answers.
ENGINE ?= $(shell docker info >/dev/null 2>&1 && echo docker || command -v podman || command -v buildah)
IMAGE_FLAGS ?=
PUSH_FLAGS ?=
KUBECTL ?= kubectl
DIST ?= dist
# Where the Krew manifest says that the archives are. A GitHub workflow sets the variables that it is made of.
RELEASE_URL ?= $(or $(GITHUB_SERVER_URL),https://example.com)/$(or $(GITHUB_REPOSITORY),you/rollout-gate)/releases/download/$(VERSION)
# Empty lets a build reuse what a plain `go build` has cached.
BUILD_FLAGS ?= -trimpath
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64

release_sha256 = $(shell command -v sha256sum || echo shasum -a 256)
wrappers_with_image = github-action/Dockerfile argo-workflows/rollout-gate.yaml $(wildcard tekton/*/rollout-gate/*/rollout-gate.yaml)
wrappers_image = $(shell sed -n 's/^ARG IMAGE=//p' github-action/Dockerfile)
replace_image = perl -p -e 'BEGIN { ($$old, $$new) = splice @ARGV, 0, 2 } s/\Q$$old\E/$$new/g' $(1) '$(wrappers_image)' '$(IMAGE)'
apply_manifests = for file in $(MANIFESTS); do echo ---; $(replace_image) $$file; done | \
	$(KUBECTL) apply $(addprefix --namespace=,$(NAMESPACE)) --filename=-

.PHONY: image set-image install-tekton install-argo dist

image: ## Build the image IMAGE with docker, podman or buildah
	$(or $(ENGINE),$(error make image needs docker, podman or buildah)) build --tag $(IMAGE) \
		--build-arg VERSION=$(VERSION) --build-arg REVISION=$(REVISION) --build-arg BUILD_FLAGS='$(BUILD_FLAGS)' \
		$(addprefix --build-arg BUILDER=,$(BUILDER)) $(addprefix --build-arg BASE=,$(BASE)) \
		$(addprefix --target ,$(IMAGE_TARGET)) $(IMAGE_FLAGS) .

set-image: ## Make IMAGE the default image of every wrapper
	$(call replace_image,-i) $(wrappers_with_image)

install-tekton: MANIFESTS = tekton/rbac.yaml tekton/task/rollout-gate/0.1/rollout-gate.yaml
install-tekton: ## Build and push IMAGE, and apply the Tekton Task and its read-only Role to NAMESPACE
install-argo: MANIFESTS = argo-workflows/rbac.yaml argo-workflows/rollout-gate.yaml
install-argo: ## Build and push IMAGE, and apply the WorkflowTemplate and its read-only Role to NAMESPACE

# The dry run finds a missing namespace, CRD or permission before anything is built or changed.
install-tekton install-argo:
	$(if $(filter file,$(origin IMAGE)),$(error Set IMAGE to a name that you can push to and the cluster can pull))
	@ls $(MANIFESTS) >/dev/null
	@$(apply_manifests) --dry-run=server >/dev/null
	$(MAKE) image
	$(ENGINE) push $(PUSH_FLAGS) $(IMAGE)
	@$(apply_manifests)

dist: ## Build the release archives, their checksums and the Krew manifest in DIST
	mkdir -p $(DIST)
	rm -rf $(DIST)/rollout-gate_* $(DIST)/checksums.txt
	set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*} arch=$${platform#*/}; stage=$(DIST)/rollout-gate_$${os}_$$arch; \
		CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch go build $(BUILD_FLAGS) -ldflags '$(LDFLAGS)' -o $$stage/ ./cmd/rollout-gate; \
		cp LICENSE $$stage; \
		if [ $$os = windows ]; then zip -qj $$stage.zip $$stage/*; else tar -czf $$stage.tar.gz -C $$stage rollout-gate LICENSE; fi; \
		rm -r $$stage; \
	done
	cd $(DIST) && $(release_sha256) rollout-gate_* >checksums.txt
	krew/manifest.sh '$(VERSION)' '$(RELEASE_URL)' <$(DIST)/checksums.txt >$(DIST)/rollout-gate.yaml
