# rollout-gate wait kustomizations.kustomize.toolkit.fluxcd.io/shop -n flux-system --rules flux.yaml --revision "$(git rev-parse HEAD)"
#
# A push does not change the Kustomization, so without --revision the last commit's success passes.
# Ready covers the workloads' health only if the Kustomization sets spec.wait or spec.healthChecks.
version: 1
rules:
- group: kustomize.toolkit.fluxcd.io
  kind: Kustomization
  # Flux does not advance status.observedGeneration on a failure, or look at a suspended object.
  fresh: condition("Ready") != nil || spec.suspend
  complete: |
    condition("Ready").status == "True"
    && status.observedGeneration == metadata.generation
    && status.lastAppliedRevision == status.lastAttemptedRevision
  # Flux retries any other failure, so those are left to the deadline.
  failed: condition("Stalled").status == "True"
  paused: spec.suspend
  # The commit, from "main@sha1:COMMIT".
  revision: last(split(status.lastAttemptedRevision, ":"))
  message: '(spec.suspend ?? false) ? "spec.suspend is set" : condition("Ready").message'
