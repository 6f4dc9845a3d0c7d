object:
  apiVersion: helm.toolkit.fluxcd.io/v2
  kind: HelmRelease
  metadata: {name: shop, namespace: flux-system, generation: 2}
  spec: {values: {password: hunter2-in-values}}
  status:
    observedGeneration: 2
    helmChart: flux-system/shop
    lastAttemptedGeneration: 2
    lastAttemptedRevision: 1.1.0
    lastAttemptedConfigDigest: values
    conditions: [{type: Ready, status: "True", observedGeneration: 2}]
    history:
      - &first {version: 1, namespace: shop, status: superseded, chartVersion: 1.0.0, configDigest: values}
      - {version: 2, namespace: shop, status: deployed, chartVersion: 1.1.0, configDigest: values}
    inventory: {entries: [{id: shop_web_apps_Deployment, v: v1}]}
parts:
  - &failed {type: Released, status: "False", reason: UpgradeFailed, message: pre-upgrade hooks failed, observedGeneration: 2}
  - &notReady {type: Ready, status: "False", reason: UpgradeFailed, message: pre-upgrade hooks failed, observedGeneration: 2}
  - &rolledBack [{version: 3, status: deployed, chartVersion: 1.0.0, configDigest: values, lastDeployed: "2026-01-01T11:00:00Z"}, {version: 2, status: failed, chartVersion: 1.1.0}, *first]
cases:
  - name: released
    cluster: {helmcharts: [{metadata: {name: shop}, status: {artifact: {revision: 1.1.0}}}]}
    want: {phase: Complete, outcome: Succeeded, says: [Helm revision 2], facts: {revision: 1.1.0}}
  - name: Ready is left over, and the chart has a later version
    cluster: {helmcharts: [{metadata: {name: shop}, status: {artifact: {revision: 1.2.0}}}]}
    want: {phase: Rolling, reason: NotStarted, facts: {revision: ""}}
  - name: Ready is from before an edit
    metadata: {generation: 3}
    want: {phase: Stale, reason: NotStarted}
  - name: the edit names a chart that does not exist
    metadata: {generation: 3}
    status: {conditions: [{type: Ready, status: "False", reason: SourceNotReady, message: no chart version found, observedGeneration: 3}]}
    want: {phase: Rolling, reason: SourceNotReady, fault: SourceNotReady, facts: {revision: ""}}
  - name: other values are not yet released
    status: {lastAttemptedConfigDigest: others}
    want: {phase: Rolling, reason: Reconciling}
  - name: rolled back, with the latest revision deployed and the attempted version the awaited one
    status:
      history: *rolledBack
      conditions:
        - *failed
        - {type: Remediated, status: "True", reason: RollbackSucceeded, observedGeneration: 2}
        - {type: Ready, status: "False", reason: RollbackSucceeded, message: Helm rollback succeeded, observedGeneration: 2}
    want: {phase: Failed, reason: RolledBack, says: ["UpgradeFailed: pre-upgrade hooks failed"]}
  - name: Ready although the latest revision is of another version
    status: {history: *rolledBack}
    want: {phase: Rolling, reason: Reconciling}
  - name: no retry is left
    status: {conditions: [*failed, *notReady, {type: Stalled, status: "True", reason: RetriesExceeded, observedGeneration: 2}]}
    want: {phase: Failed, reason: UpgradeFailed}
  - name: a failure is retried
    status: {conditions: [*failed, *notReady, {type: Reconciling, status: "True", reason: ProgressingWithRetry, observedGeneration: 2}]}
    want: {phase: Rolling, reason: UpgradeFailed, fault: UpgradeFailed}
  - name: a chart from an OCI repository
    spec: {chartRef: {kind: OCIRepository, name: chart}}
    status:
      lastAttemptedRevision: 1.1.0+dddddddddddd
      lastAttemptedRevisionDigest: sha256:dddddddddddd0123
      history: [{version: 2, status: deployed, chartVersion: 1.1.0+dddddddddddd, configDigest: values}]
    cluster: {ocirepositories: [{metadata: {name: chart}, status: {artifact: {revision: "1.1.0@sha256:dddddddddddd0123"}}}]}
    want: {phase: Complete}
  - name: a chart from a commit
    status:
      lastAttemptedRevision: 1.1.0+bbbbbbbbbbbb
      history: [{version: 2, status: deployed, chartVersion: 1.1.0+bbbbbbbbbbbb, configDigest: values}]
    want: {phase: Complete}
  - name: no inventory
    status: {inventory: null}
    cluster:
      deployments:
        - metadata: {name: web, labels: {helm.toolkit.fluxcd.io/name: shop, helm.toolkit.fluxcd.io/namespace: flux-system}}
        - metadata: {name: other, labels: {helm.toolkit.fluxcd.io/name: other, helm.toolkit.fluxcd.io/namespace: flux-system}}
    want: {phase: Complete, says: [no inventory]}
  - name: no inventory, and workloads that may not be listed
    status: {inventory: null}
    denied: [statefulsets]
    want: {phase: Unknown, reason: Forbidden}
  - name: suspended
    spec: {suspend: true}
    want: {phase: Paused, reason: Suspended}
  - name: the chart fails to fetch
    cluster: {helmcharts: [{metadata: {name: shop}, status: {artifact: {revision: 1.1.0}, conditions: [{type: Ready, status: "False", reason: ChartPullError}]}}]}
    want: {phase: Rolling, reason: ChartPullError, fault: ChartPullError, outcome: Failed}
  - name: the chart has yet to be built from the latest commit
    cluster:
      helmcharts: [&builtFromGit {metadata: {name: shop}, spec: {sourceRef: {kind: GitRepository, name: fleet}}, status: {observedSourceArtifactRevision: "main@sha1:a", artifact: {revision: 1.1.0}}}]
      gitrepositories: [{metadata: {name: fleet}, status: {artifact: {revision: "main@sha1:b"}}}]
    want: {phase: Rolling, reason: NotStarted}
  - name: the chart is being built from the latest commit
    cluster:
      helmcharts:
        - metadata: {name: shop}
          spec: {sourceRef: {kind: GitRepository, name: fleet}}
          status: {observedSourceArtifactRevision: "main@sha1:a", artifact: {revision: 1.1.0}, conditions: [{type: Reconciling, status: "True"}]}
      gitrepositories: [&fetched {metadata: {name: fleet}, status: {artifact: {revision: "main@sha1:a"}}}]
    want: {phase: Rolling, reason: NotStarted}
  - name: the chart is built from the latest commit
    cluster: {helmcharts: [*builtFromGit], gitrepositories: [*fetched]}
    want: {phase: Complete}
  - name: the repository of the chart fails to fetch
    cluster:
      helmcharts: [*builtFromGit]
      gitrepositories: [{metadata: {name: fleet}, status: {artifact: {revision: "main@sha1:a"}, conditions: [{type: Ready, status: "False", reason: GitOperationFailed}]}}]
    want: {phase: Rolling, reason: GitOperationFailed, fault: GitOperationFailed}
  - name: an install is running
    spec: {timeout: 30m}
    status:
      lastAttemptedReleaseAction: install
      history: null
      inventory: null
      conditions:
        - {type: Ready, status: Unknown, reason: Progressing, observedGeneration: 2}
        - {type: Reconciling, status: "True", message: "Running 'install' action with timeout of 30m0s"}
    cluster: {deployments: [{metadata: {name: web, labels: {helm.toolkit.fluxcd.io/name: shop, helm.toolkit.fluxcd.io/namespace: flux-system}}}]}
    denied: [statefulsets]
    want: {phase: Rolling, reason: Reconciling}
