object:
  apiVersion: kustomize.toolkit.fluxcd.io/v1
  kind: Kustomization
  metadata: {name: shop, namespace: flux-system, generation: 2}
  spec: {sourceRef: {kind: GitRepository, name: fleet}}
  status:
    observedGeneration: 2
    lastAttemptedRevision: &b main@sha1:bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb
    lastAppliedRevision: *b
    conditions: [{type: Ready, status: "True", observedGeneration: 2}]
    history: [{metadata: {revision: *b}}, {metadata: {revision: &a main@sha1:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}}]
    inventory: {entries: [{id: shop_web_apps_Deployment, v: v1}, {id: _system__shop_rbac.authorization.k8s.io_ClusterRole, v: v1}]}
parts:
  - &same {gitrepositories: [{metadata: {name: fleet}, status: {artifact: {revision: *b}}}]}
  - &ahead {gitrepositories: [{metadata: {name: fleet}, status: {artifact: {revision: main@sha1:cccccccccccccccccccccccccccccccccccccccc}}}]}
  - &broken
    gitrepositories:
      - metadata: {name: fleet}
        status: {artifact: {revision: *b}, conditions: [{type: Ready, status: "False", reason: GitOperationFailed, message: authentication required}]}
cases:
  - name: applied
    cluster: *same
    want: {phase: Complete, outcome: Succeeded, facts: {revision: bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb}}
  - name: Ready is left over, and the source has a later commit
    cluster: *ahead
    want: {phase: Rolling, reason: NotStarted, facts: {revision: cccccccccccccccccccccccccccccccccccccccc}}
  - name: Ready is left over, and the source has been edited
    cluster: {gitrepositories: [{metadata: {name: fleet, generation: 2}, status: {observedGeneration: 1, artifact: {revision: *b}}}]}
    want: {phase: Rolling, reason: NotStarted, facts: {revision: ""}}
  - name: the source fails to fetch
    cluster: *broken
    want: {phase: Rolling, reason: GitOperationFailed, fault: GitOperationFailed, outcome: Failed, says: [authentication required]}
  - name: the source is suspended
    cluster: {gitrepositories: [{metadata: {name: fleet}, spec: {suspend: true}, status: {artifact: {revision: *b}}}]}
    want: {phase: Paused, reason: Suspended}
  - name: the source may not be read
    denied: [gitrepositories]
    want: {phase: Unknown, reason: Forbidden, says: [get gitrepositories.source.toolkit.fluxcd.io in namespace flux-system]}
  - name: Ready is from before an edit
    metadata: {generation: 3}
    want: {phase: Stale, reason: Reconciling}
  - name: Ready is written before the inventory
    status: {observedGeneration: 1}
    want: {phase: Rolling, reason: Reconciling}
  - name: Ready is written before the applied revision
    status: {lastAppliedRevision: *a}
    want: {phase: Rolling, reason: Reconciling}
  - name: a build error is retried
    status:
      lastAppliedRevision: *a
      conditions: [{type: Ready, status: "False", reason: BuildFailed, message: no such file, observedGeneration: 2}]
    want: {phase: Rolling, reason: BuildFailed, fault: BuildFailed, outcome: Failed, says: [no such file]}
  - name: the commit before failed to build
    status: {conditions: [{type: Ready, status: "False", reason: BuildFailed, observedGeneration: 2}]}
    cluster: *ahead
    want: {phase: Rolling, reason: NotStarted}
  - name: the new commit lacks the path
    status: {conditions: [{type: Ready, status: "False", reason: ArtifactFailed, message: path not found, observedGeneration: 2}]}
    cluster: *ahead
    want: {phase: Rolling, reason: ArtifactFailed, fault: ArtifactFailed}
  - name: a dependency is not ready
    status: {conditions: [{type: Ready, status: "False", reason: DependencyNotReady, observedGeneration: 2}]}
    cluster: *ahead
    want: {phase: Rolling, reason: DependencyNotReady}
  - name: stalled
    status: {conditions: [{type: Ready, status: "False", reason: AccessDenied, observedGeneration: 2}, {type: Stalled, status: "True", observedGeneration: 2}]}
    want: {phase: Failed, reason: AccessDenied}
  - name: suspended
    metadata: {generation: 3}
    spec: {suspend: true}
    want: {phase: Paused, reason: Suspended}
  - name: an OCI artifact
    spec: {sourceRef: {kind: OCIRepository}}
    status: {lastAttemptedRevision: &oci "1.4.0@sha256:dddddddddddddddddddd", lastAppliedRevision: *oci, lastAppliedOriginRevision: *b, history: null}
    want: {phase: Complete, facts: {revision: dddddddddddddddddddd}}
  - name: an inventory that is no inventory
    status: {inventory: {entries: [{id: web}]}}
    want: {error: 'status.inventory has "web"'}
