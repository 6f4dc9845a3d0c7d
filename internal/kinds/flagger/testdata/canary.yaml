# The time is 12:00:00. The target was last edited at 11:50:00.
object:
  apiVersion: flagger.app/v1beta1
  kind: Canary
  metadata: {name: web, namespace: shop, uid: canary-uid, generation: 1}
  spec:
    targetRef: {kind: Deployment, name: web}
    analysis: {interval: 30s, threshold: 2}
  status: {phase: Succeeded, lastAppliedSpec: new, lastPromotedSpec: new, lastTransitionTime: "2026-01-01T11:59:50Z"}
parts:
  - &targetMetadata
    name: web
    generation: 4
    annotations: {deployment.kubernetes.io/revision: "2"}
    managedFields: [{time: "2026-01-01T11:50:00Z"}]
  - &template
    metadata: {labels: {app: web}, annotations: {kustomize.toolkit.fluxcd.io/ssa: merge}}
    spec:
      containers: [{name: app, image: "web:v2", readinessProbe: {}, envFrom: [{configMapRef: {name: settings}}]}]
      topologySpreadConstraints: [{labelSelector: {matchLabels: {app: web}}}]
  - &two {observedGeneration: 4, replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2}
  - &parked {metadata: *targetMetadata, spec: {replicas: 0, template: *template}, status: {observedGeneration: 4}}
  - &running {metadata: *targetMetadata, spec: {replicas: 2, template: *template}, status: *two}
  - &starting {metadata: *targetMetadata, spec: {replicas: 2, template: *template}, status: {observedGeneration: 4, replicas: 2, updatedReplicas: 2}}
  - &primaryMetadata {name: web-primary, generation: 4}
  - &copiedMetadata {labels: {app: web-primary}, annotations: {flagger-id: abc}}
  - &spread [{labelSelector: {matchLabels: {app: web-primary}}}]
  - &copy
    metadata: *copiedMetadata
    spec:
      containers: [{name: app, image: "web:v2", readinessProbe: {}, envFrom: [{configMapRef: {name: settings}}]}]
      topologySpreadConstraints: *spread
  - &promoted {metadata: *primaryMetadata, spec: {replicas: 2, template: *copy}, status: *two}
  - &updating {metadata: *primaryMetadata, spec: {replicas: 2, template: *copy}, status: {observedGeneration: 4, replicas: 3, updatedReplicas: 1, availableReplicas: 2}}
  - &old
    metadata: *primaryMetadata
    spec: {replicas: 2, template: {metadata: *copiedMetadata, spec: {containers: [{name: app, image: "web:v1"}]}}}
    status: *two
  - &promotedWithConfig
    metadata: *primaryMetadata
    spec:
      replicas: 2
      template:
        metadata: *copiedMetadata
        spec:
          containers: [{name: app, image: "web:v2", readinessProbe: {}, envFrom: [{configMapRef: {name: settings-primary}}]}]
          topologySpreadConstraints: *spread
    status: *two
  - &tracked {configmap/settings: abc}
  - &failedSinceEdit [{type: Promoted, status: "False", lastTransitionTime: "2026-01-01T11:55:00Z"}]
  - &failedBeforeEdit [{type: Promoted, status: "False", lastTransitionTime: "2026-01-01T11:00:00Z"}]
  - &justFailed [{type: Promoted, status: "False", lastTransitionTime: "2026-01-01T11:59:50Z"}]
  - &justEdited {<<: *parked, metadata: {<<: *targetMetadata, managedFields: [{time: "2026-01-01T11:59:50Z"}]}}
  - &events
    - {metadata: {name: a}, type: Warning, lastTimestamp: "2026-01-01T10:00:00Z", message: "Halt web.shop advancement request duration 2s > 1s"}
    - {metadata: {name: b}, type: Normal, lastTimestamp: "2026-01-01T11:51:00Z", message: "New revision detected! Scaling up web.shop"}
    - {metadata: {name: c}, type: Warning, lastTimestamp: "2026-01-01T11:54:00Z", message: "Halt web.shop advancement success rate 69.17% < 99%"}
    - {metadata: {name: d}, type: Warning, lastTimestamp: "2026-01-01T11:55:00Z", message: "Canary failed! Scaling down web.shop"}
cases:
  - name: promoted
    cluster: {deployments: [*parked, *promoted]}
    want: {phase: Complete, reason: Promoted, outcome: Succeeded, facts: {revision: "2", images: ["web:v2"], serving: true, minPods: 2}}
  - name: promoted with its ConfigMap
    status: {trackedConfigs: *tracked}
    cluster: {deployments: [*parked, *promotedWithConfig]}
    want: {phase: Complete, reason: Promoted, outcome: Succeeded}
  - name: the primary refers to another ConfigMap, which is not a copy
    cluster: {deployments: [*parked, *promotedWithConfig]}
    want: {phase: Rolling, reason: CanaryNotStarted}
  - name: Succeeded is left over from the run before
    cluster: {deployments: [*parked, *old]}
    want: {phase: Rolling, reason: CanaryNotStarted, outcome: DeadlineExceeded, says: [every 30s]}
  - name: Succeeded before the primary has rolled out
    cluster: {deployments: [*parked, *updating]}
    want: {phase: Rolling, reason: Promoting, outcome: DeadlineExceeded}
  - name: a first deploy says that nothing was analyzed
    status: {phase: Initialized}
    cluster: {deployments: [*parked, *promoted]}
    want: {phase: Complete, reason: Initialized, says: [does not analyze]}
  - name: skipAnalysis says so
    spec: {skipAnalysis: true}
    cluster: {deployments: [*parked, *promoted]}
    want: {phase: Complete, reason: Promoted, says: [no analysis]}
  - name: initializing, with a healthy target
    status: {phase: Initializing, lastAppliedSpec: null, lastPromotedSpec: null}
    cluster: {deployments: [*running]}
    want: {phase: Rolling, reason: Initializing, outcome: DeadlineExceeded}
  - name: the canary's pods are starting
    status: {phase: Progressing, lastPromotedSpec: old}
    cluster: {deployments: [*starting, *old]}
    want: {phase: Rolling, reason: StartingCanary}
  - name: in analysis, with every pod ready
    status: {phase: Progressing, lastPromotedSpec: old, canaryWeight: 20}
    cluster: {deployments: [*running, *old]}
    want: {phase: Running, reason: Analyzing, outcome: Progressing, beats: the canary's pods are starting, facts: {step: weight 20%, counted: false}}
  - name: in analysis of a ConfigMap alone, with equal hashes
    status: {phase: Progressing, trackedConfigs: *tracked}
    cluster: {deployments: [*running, *promotedWithConfig]}
    want: {phase: Running, reason: Analyzing}
  - name: a check has failed once
    status: {phase: Progressing, lastPromotedSpec: old, failedChecks: 1}
    cluster: {deployments: [*running, *old], events: *events}
    want: {phase: Running, reason: Analyzing, says: ["1 failed check, and Flagger rolls back at 2", "CheckFailed: success rate 69.17% < 99%"]}
  - name: Flagger has stopped
    status: {phase: Progressing, lastPromotedSpec: old, lastTransitionTime: "2026-01-01T11:55:00Z"}
    cluster: {deployments: [*running, *old]}
    want: {phase: Rolling, reason: Analyzing, outcome: DeadlineExceeded, says: [overdue]}
  - name: a step awaits approval
    status: {phase: Progressing, lastPromotedSpec: old, lastTransitionTime: "2026-01-01T11:55:00Z"}
    cluster:
      deployments: [*running, *old]
      events: [{metadata: {name: a}, type: Warning, message: Halt web.shop advancement waiting for traffic increase approval gate}]
    want: {phase: Paused, reason: AwaitingApproval, omits: CheckFailed}
  - name: the start awaits approval
    status: {phase: Waiting}
    cluster: {deployments: [*parked, *old]}
    want: {phase: Paused, reason: AwaitingApproval}
  - name: the promotion awaits approval
    status: {phase: WaitingPromotion, lastPromotedSpec: old}
    cluster: {deployments: [*running, *old]}
    want: {phase: Paused, reason: AwaitingApproval}
  - name: promoting
    status: {phase: Promoting, lastPromotedSpec: old}
    cluster: {deployments: [*running, *updating]}
    want: {phase: Rolling, reason: Promoting, beats: "in analysis, with every pod ready"}
  - name: the traffic is not yet back on the primary
    status: {phase: Finalising, lastPromotedSpec: old}
    cluster: {deployments: [*running, *promoted]}
    want: {phase: Rolling, reason: Finalising, beats: promoting}
  - name: rolled back
    status: {phase: Failed, lastPromotedSpec: old, conditions: *failedSinceEdit}
    cluster: {deployments: [*parked, *old], events: *events}
    want: {phase: Failed, reason: CanaryFailed, outcome: Failed, says: ["back: success rate 69.17% < 99%"], omits: request duration, facts: {serving: true}}
  - name: rolled back for a ConfigMap alone
    status: {phase: Failed, trackedConfigs: *tracked, conditions: *failedSinceEdit}
    cluster: {deployments: [*parked, *promotedWithConfig]}
    want: {phase: Failed, reason: CanaryFailed}
  - name: the primary did not come up at the promotion
    status: {phase: Failed, lastPromotedSpec: old, conditions: *failedSinceEdit}
    cluster: {deployments: [*parked, *updating]}
    want: {phase: Failed, reason: CanaryFailed}
  - name: Failed is left over from the run before
    status: {phase: Failed, lastPromotedSpec: old, lastTransitionTime: "2026-01-01T11:49:50Z", conditions: *failedBeforeEdit}
    cluster: {deployments: [*parked, *old]}
    want: {phase: Rolling, reason: CanaryNotStarted}
  - name: a new hash beside Failed is not yet a verdict
    status: {phase: Failed, lastPromotedSpec: old, conditions: *failedBeforeEdit}
    cluster: {deployments: [*parked, *old]}
    want: {phase: Failed, reason: CanaryFailed, hold: 15s}
  - name: an edit in the second of the failure may be a fix
    status: {phase: Failed, lastPromotedSpec: old, conditions: *justFailed}
    cluster: {deployments: [*justEdited, *old]}
    want: {phase: Failed, reason: CanaryFailed, facts: {noticesWithin: 45s}}
  - name: or a revert
    status: {phase: Failed, lastPromotedSpec: old, conditions: *justFailed}
    cluster: {deployments: [*justEdited, *promoted]}
    want: {phase: Failed, reason: CanaryFailed, facts: {noticesWithin: 45s}}
  - name: but not once Flagger has had a pass to notice it
    status: {phase: Failed, lastPromotedSpec: old, conditions: [{type: Promoted, status: "False", lastTransitionTime: "2026-01-01T11:50:00Z"}]}
    cluster: {deployments: [*parked, *old]}
    want: {phase: Failed, reason: CanaryFailed, facts: {noticesWithin: 0s}}
  - name: which it has not had if it was cut off since
    status:
      phase: Failed
      lastPromotedSpec: old
      lastTransitionTime: "2026-01-01T11:50:00Z"
      conditions: [{type: Promoted, status: "False", lastTransitionTime: "2026-01-01T11:50:00Z"}]
    cluster: {deployments: [*parked, *old]}
    want: {phase: Failed, reason: CanaryFailed, facts: {noticesWithin: 45s}}
  - name: back at the promoted template, with Failed left over
    status: {phase: Failed, conditions: *failedBeforeEdit}
    cluster: {deployments: [*parked, *promoted]}
    want: {phase: Complete, reason: Reverted, outcome: Succeeded}
  - name: back at the promoted template, with a ConfigMap that may be the rejected one
    status: {phase: Failed, trackedConfigs: *tracked, conditions: *failedBeforeEdit}
    cluster: {deployments: [*parked, *promotedWithConfig]}
    want: {phase: Unknown, reason: CannotJudge, outcome: Error, says: [kubectl rollout restart]}
  - name: suspended with a new template
    spec: {suspend: true}
    cluster: {deployments: [*parked, *old]}
    want: {phase: Paused, reason: Suspended}
  - name: suspended with nothing to do
    spec: {suspend: true}
    cluster: {deployments: [*parked, *promoted]}
    want: {phase: Complete, reason: Promoted}
  - name: no target
    want: {phase: Unknown, reason: NotFound, hold: 15s, outcome: Error}
  - name: its workloads may not be read
    denied: [deployments]
    want: {phase: Unknown, reason: Forbidden, says: [get deployments.apps in namespace shop]}
  - name: its target is a Service
    spec: {targetRef: {kind: Service}}
    want: {phase: Unknown, reason: CannotJudge}
  - name: a parked DaemonSet that was promoted
    spec: {targetRef: {kind: DaemonSet}}
    cluster:
      daemonsets:
        - metadata: {name: web}
          spec: {template: {spec: {nodeSelector: {flagger.app/scale-to-zero: "true"}, containers: [{name: app, image: "web:v2"}]}}}
        - metadata: {name: web-primary}
          spec: {template: {spec: {containers: [{name: app, image: "web:v2"}]}}}
          status: {desiredNumberScheduled: 1, currentNumberScheduled: 1, updatedNumberScheduled: 1, numberReady: 1, numberAvailable: 1}
    want: {phase: Complete, reason: Promoted, superseded: true}
