# rollout-gate wait applications.argoproj.io/shop -n argocd --rules argo-cd.yaml --revision "$(git rev-parse HEAD)"
#
# A push does not change the Application, so without --revision the last commit's success passes.
version: 1
rules:
- group: argoproj.io
  kind: Application
  # An Application names no generation. Its status is current once it was compared with what the spec says now.
  fresh: |
    let compared = status.sync.comparedTo;
    (spec.sources != nil ? compared.sources == spec.sources : compared.source == spec.source)
    && compared.destination == spec.destination
    && metadata.annotations["argocd.argoproj.io/refresh"] == nil
  # Health may still be that of the objects from before a sync, until they are compared again after it.
  complete: |
    status.sync.status == "Synced" && status.health.status == "Healthy"
    && object.operation == nil
    && (status.operationState == nil || status.operationState.finishedAt <= status.reconciledAt)
  # Only a sync of this commit and these settings counts. Degraded health can heal, so it is left to the deadline.
  failed: |
    let sync = status.operationState;
    object.operation == nil && sync.phase in ["Failed", "Error"]
    && (spec.sources != nil
      ? sync.syncResult.revisions == status.sync.revisions && sync.syncResult.sources == spec.sources
      : sync.syncResult.revision == status.sync.revision && sync.syncResult.source == spec.source)
  # Suspended is a paused Rollout or Deployment. With no automated sync, someone must start one.
  paused: |
    object.operation == nil
    && (status.sync.status == "Synced" && status.health.status == "Suspended"
      || status.sync.status == "OutOfSync" && (spec.syncPolicy.automated == nil || spec.syncPolicy.automated.enabled == false))
  progress: count(status.resources, .status == "Synced") + count(status.resources, .health.status == "Healthy")
  revision: status.sync.revision ?? join(status.sync.revisions, ",")
  message: |
    status.sync.status + ", " + status.health.status
    + ((": " + (status.conditions[0].message ?? status.operationState.message)) ?? "")
