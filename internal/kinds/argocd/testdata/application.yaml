object:
  apiVersion: argoproj.io/v1alpha1
  kind: Application
  metadata: {name: shop, namespace: argocd}
  spec:
    source: &source {repoURL: "https://git.example.com/fleet", targetRevision: main, path: shop, helm: {valuesObject: {debug: false}}}
    destination: &here {server: "https://kubernetes.default.svc", namespace: shop}
    syncPolicy: {automated: {}}
  status:
    reconciledAt: "2026-01-01T11:00:01Z"
    health: {status: Healthy}
    sync: {status: Synced, revision: &b bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb, comparedTo: {source: *source, destination: *here}}
    history: [{revision: &a aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}, {revision: *b}]
    resources: [&web {group: apps, version: v1, kind: Deployment, namespace: shop, name: web, status: Synced}]
    operationState:
      phase: Succeeded
      startedAt: "2026-01-01T10:59:00Z"
      finishedAt: "2026-01-01T11:00:00Z"
      syncResult: {revision: *b, source: *source, resources: [*web]}
parts:
  - &c cccccccccccccccccccccccccccccccccccccccc
  - &drifted {group: apps, version: v1, kind: Deployment, namespace: shop, name: web, status: OutOfSync}
  - &leftover {group: apps, version: v1, kind: Deployment, namespace: shop, name: old, status: OutOfSync, requiresPruning: true}
  - &smoke {group: batch, version: v1, kind: Job, namespace: shop, name: smoke, hookType: PostSync, syncPhase: PostSync, hookPhase: Failed, message: backoff limit}
  - &migrate {group: batch, version: v1, kind: Job, namespace: shop, name: migrate, hookType: PreSync, syncPhase: PreSync, hookPhase: Failed}
  - &there {server: "https://prod.example.com"}
  - &nested {group: argoproj.io, version: v1alpha1, kind: Application, namespace: argocd, name: cart, status: Synced}
  - &sources [{repoURL: "https://charts.example.com", chart: shop, targetRevision: 1.4.0}, {repoURL: "https://git.example.com/fleet", ref: values}]
cases:
  - name: synced
    want: {phase: Complete, outcome: Succeeded, facts: {revision: *b}}
  - name: a commit that changes nothing starts no sync
    status: {sync: {revision: *c}}
    want: {phase: Complete, says: [no sync or hook], facts: {revision: *c}}
  - name: the source was edited
    spec: {source: {path: other}}
    want: {phase: Stale}
  - name: a false value was taken out
    spec: {source: {helm: {valuesObject: {debug: null}}}}
    want: {phase: Stale}
  - name: the destination was edited
    spec: {destination: {namespace: other}}
    want: {phase: Stale}
  - name: an empty field is left out of the status
    spec: {source: {directory: {recurse: false}, chart: ""}}
    want: {phase: Complete}
  - name: a refresh is pending
    metadata: {annotations: {argocd.argoproj.io/refresh: normal}}
    want: {phase: Stale}
  - name: the commit is compared and not yet applied
    status: {sync: {status: OutOfSync, revision: *c}, resources: [*drifted]}
    want: {phase: Rolling, reason: OutOfSync}
  - name: someone must sync
    spec: {syncPolicy: null}
    status: {sync: {status: OutOfSync, revision: *c}, resources: [*drifted]}
    want: {phase: Paused, reason: AwaitingSync}
  - name: automatic syncs are turned off
    spec: {syncPolicy: {automated: {enabled: false}}}
    status: {sync: {status: OutOfSync, revision: *c}, resources: [*drifted]}
    want: {phase: Paused, reason: AwaitingSync}
  - name: Synced and Healthy while a PostSync hook runs
    status: {operationState: {phase: Running, finishedAt: null, message: waiting for completion of hook}}
    want: {phase: Rolling, reason: Syncing, says: [waiting for completion of hook]}
  - name: a later wave is progress
    status: {operationState: {phase: Running, finishedAt: null, syncResult: {resources: [*web, {kind: Service, name: web}]}}}
    want: {phase: Rolling, reason: Syncing, beats: Synced and Healthy while a PostSync hook runs}
  - name: Synced and Healthy after a PostSync hook failed
    status: {operationState: {phase: Failed, syncResult: {resources: [*web, *smoke]}}}
    want: {phase: Failed, reason: HookFailed, outcome: Failed, says: ["PostSync hook job/smoke: backoff limit"]}
  - name: an empty commit after a PostSync hook failed
    status: {sync: {revision: *c}, operationState: {phase: Failed, syncResult: {resources: [*web, *smoke]}}}
    want: {phase: Failed, reason: HookFailed, says: [changes nothing]}
  - name: a revert after a PreSync hook failed
    status: {sync: {revision: *c}, operationState: {phase: Failed, syncResult: {resources: [*migrate]}}}
    want: {phase: Complete}
  - name: the commit before failed to sync
    status: {sync: {status: OutOfSync, revision: *c}, resources: [*drifted], operationState: {phase: Failed, syncResult: {resources: [*web, *smoke]}}}
    want: {phase: Rolling, reason: OutOfSync}
  - name: the same commit failed with other parameters
    status: {sync: {status: OutOfSync}, resources: [*drifted], operationState: {phase: Failed, syncResult: {source: {path: before}}}}
    want: {phase: Rolling, reason: OutOfSync}
  - name: a sync failed before it had a result
    status: {sync: {status: OutOfSync}, operationState: {phase: Error, message: no project, syncResult: null, operation: {sync: {revision: *b}}}}
    want: {phase: Failed, reason: SyncFailed, says: [no project]}
  - name: a failed sync is to be retried
    status: {operationState: {phase: Running, retryCount: 1, message: webhook denied the request}}
    want: {phase: Rolling, reason: Syncing, fault: SyncFailed}
  - name: pruning awaits a person
    status: {operationState: {phase: Running, finishedAt: null, message: waiting for pruning confirmation of apps/Deployment/old}}
    want: {phase: Paused, reason: AwaitingConfirmation}
  - name: not compared since the sync
    status: {reconciledAt: "2026-01-01T10:59:30Z"}
    want: {phase: Rolling, reason: Comparing}
  - name: still out of sync after the sync
    status: {sync: {status: OutOfSync}, resources: [*drifted]}
    want: {phase: Rolling, reason: OutOfSync, says: [deployment/web]}
  - name: only a leftover differs
    status: {sync: {status: OutOfSync}, resources: [*web, *leftover]}
    want: {phase: Complete}
  - name: a leftover is about to be pruned
    spec: {syncPolicy: {automated: {prune: true}}}
    status: {sync: {status: OutOfSync, revision: *c}, resources: [*web, *leftover]}
    want: {phase: Rolling, reason: OutOfSync}
  - name: a render error names no commit
    status: {sync: {status: Unknown, revision: main}, conditions: [{type: ComparisonError, message: kustomize build failed}]}
    want: {phase: Rolling, reason: ComparisonError, fault: ComparisonError, outcome: Failed, facts: {revision: ""}}
  - name: an invalid spec is never compared
    spec: {destination: {namespace: forbidden}}
    status: {conditions: [{type: InvalidSpecError, message: not permitted in project}]}
    want: {phase: Rolling, reason: InvalidSpecError, fault: InvalidSpecError}
  - name: several sources
    spec: {source: null, sources: *sources}
    status:
      sync: {revision: null, revisions: [1.4.0, *b], comparedTo: {source: {repoURL: "", targetRevision: null, path: null, helm: null}, sources: *sources}}
      operationState: null
    want: {phase: Complete, facts: {revision: 1.4.0+bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb}}
  - name: hydrated
    spec:
      source: null
      sourceHydrator: {drySource: {repoURL: "https://git.example.com/fleet", targetRevision: dry}, syncSource: {targetBranch: main, path: shop}}
    status:
      sync: {comparedTo: {source: {helm: null}}}
      operationState: null
      sourceHydrator: {lastSuccessfulOperation: {drySHA: *c, hydratedSHA: *b}}
    want: {phase: Complete}
  - name: healthy in another cluster
    spec: {destination: *there}
    status: {sync: {comparedTo: {destination: *there}}}
    want: {phase: Complete, says: [Healthy]}
  - name: healthy in another cluster, in the second in which the sync ended
    spec: {destination: *there}
    status: {sync: {comparedTo: {destination: *there}}, reconciledAt: "2026-01-01T11:00:00Z"}
    want: {phase: Complete, hold: 5s}
  - name: progressing in another cluster
    spec: {destination: *there}
    status: {sync: {comparedTo: {destination: *there}}, health: {status: Progressing}}
    want: {phase: Rolling, reason: Progressing}
  - name: degraded in another cluster
    spec: {destination: *there}
    status: {sync: {comparedTo: {destination: *there}}, health: {status: Degraded}}
    want: {phase: Rolling, reason: Degraded, fault: Degraded}
  - name: an empty commit after a Sync hook failed
    status: {sync: {revision: *c}, operationState: {phase: Failed, syncResult: {resources: [*web, &seed {kind: Job, name: seed, hookType: Sync, syncPhase: Sync, hookPhase: Failed}]}}}
    want: {phase: Failed, reason: HookFailed, says: [changes nothing, Sync hook job/seed]}
  - name: a revert after a Sync hook failed with nothing applied
    status: {sync: {revision: *c}, operationState: {phase: Failed, syncResult: {resources: [*seed]}}}
    want: {phase: Complete}
  - name: a sync by hand has ended, and its commit has not been compared
    spec: {syncPolicy: null}
    status: {sync: {status: OutOfSync, revision: *a}, resources: [*drifted], reconciledAt: "2026-01-01T11:00:00Z"}
    want: {phase: Paused, reason: AwaitingSync}
  - name: a later commit is about to be synced
    status: {sync: {status: OutOfSync, revision: *c}, resources: [*drifted], operationState: {finishedAt: "2026-01-01T10:59:30Z"}}
    want: {phase: Rolling, reason: OutOfSync}
  - name: a later commit may change only a nested Application
    status: {sync: {revision: *c}, resources: [*nested]}
    want: {phase: Complete}
  - name: every object is a leftover
    status: {sync: {status: OutOfSync, revision: *c}, resources: [*leftover]}
    want: {phase: Rolling, fault: NothingRendered, reason: OutOfSync, outcome: Failed}
  - name: it has never had an object
    status: {resources: null}
    want: {phase: Complete, says: [it has no objects]}
  - name: an entry with no status is not Argo CD's to sync
    status: {sync: {status: OutOfSync}, resources: [*web, *leftover, {group: batch, version: v1, kind: Job, namespace: shop, name: skipped}]}
    want: {phase: Complete, says: [deployment/old]}
  - name: a null among the values is missing from the status
    spec: {source: null, sources: [{repoURL: r, helm: {valuesObject: {probe: {path: null}}}}]}
    status: {sync: {comparedTo: {sources: [{repoURL: r, helm: {valuesObject: {probe: {}}}}]}}}
    want: {phase: Complete, hold: 5s}
  - name: a dry run has erased the failure of a hook
    status:
      reconciledAt: "2026-01-01T10:58:00Z"
      history: [{revision: *a}]
      operationState: {operation: {sync: {dryRun: true}}, syncResult: {resources: [*web, {kind: Job, name: smoke, hookType: PostSync, hookPhase: Succeeded}]}}
    want: {phase: Paused, reason: AwaitingSync, says: [dry run]}
  - name: a dry run after a sync that succeeded
    status: {resources: [*web, &liveHook {kind: Job, name: smoke, hook: true, requiresPruning: true}], operationState: {operation: {sync: {dryRun: true}}}}
    want: {phase: Complete}
  - name: a partial sync has skipped a hook
    status: {history: [{revision: *a}], resources: [*web, *liveHook], operationState: {operation: {sync: {resources: [{name: web}]}}}}
    want: {phase: Paused, reason: AwaitingSync}
  - name: a partial sync with no hook to skip
    status: {history: [{revision: *a}], operationState: {operation: {sync: {resources: [{name: web}]}}}}
    want: {phase: Complete}
  - name: self-healing is partial too
    status: {history: [{revision: *a}], resources: [*web, *liveHook], operationState: {operation: {initiatedBy: {automated: true}, sync: {resources: [{name: web}]}}}}
    want: {phase: Complete}
