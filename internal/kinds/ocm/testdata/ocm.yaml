object:
  apiVersion: work.open-cluster-management.io/v1
  kind: ManifestWork
  metadata: {name: web, namespace: eu-1, uid: work, generation: 2}
  spec:
    workload:
      manifests:
      - &web {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 2, template: &pod {spec: {containers: [{image: "web:2"}]}}}}
    manifestConfigs:
    - &ofWeb
      resourceIdentifier: {group: apps, resource: deployments, name: "w*"}
      conditionRules: [&rule {condition: Progressing, type: CEL}]
  status:
    conditions:
    - &applied {type: Applied, status: "True", observedGeneration: 2, lastTransitionTime: "2026-01-01T11:50:00Z"}
    - &available {type: Available, status: "True", observedGeneration: 2, lastTransitionTime: &before "2026-01-01T11:00:00Z"}
parts:
- &settled {type: Progressing, status: "False", observedGeneration: 2, lastTransitionTime: &after "2026-01-01T11:51:00Z"}
- &unchanged {<<: *settled, lastTransitionTime: *before}
- &progressing {<<: *settled, status: "True"}
- &degraded {type: Degraded, status: "True", observedGeneration: 2}
- &complete {type: Complete, status: "True", observedGeneration: 2, lastTransitionTime: *after}
- &broken {status: "False", observedGeneration: 2, reason: ConditionRuleExpressionError, message: "no such key: conditions"}
- &webIs {ordinal: 0, group: apps, resource: deployments, name: web}
- &webDone {resourceMeta: *webIs, conditions: [*applied, *available, *settled]}
- &done {resourceStatus: {manifests: [*webDone]}}
- &gap {resourceStatus: {manifests: [{resourceMeta: *webIs, conditions: [*applied, *available, *unchanged]}]}}
- &api {<<: *web, metadata: {name: api}}
- &secondExists {resourceStatus: {manifests: [*webDone, {resourceMeta: {ordinal: 1}, conditions: [*applied, *available]}]}}
- &job
  workload: {manifests: [{apiVersion: batch/v1, kind: Job, metadata: {name: migrate}}]}
  manifestConfigs:
  - {resourceIdentifier: &jobIs {group: batch, resource: jobs, name: migrate}, conditionRules: [{condition: Complete, type: WellKnownConditions}]}
- &jobFinished {resourceMeta: *jobIs, conditions: [*applied, *available, *complete]}
cases:
- {name: not seen, status: {conditions: null}, want: {phase: Stale, facts: {images: ["web:2"], revision: 2}}}
- {name: an earlier generation, metadata: {generation: 3}, status: *done, want: {phase: Stale}}
- name: not applied
  status:
    conditions: [{<<: *applied, status: "False", reason: AppliedManifestWorkFailed}]
    resourceStatus: {manifests: [{resourceMeta: *webIs, conditions: [{type: Applied, status: "False", message: forbidden}]}]}
  want: {phase: Rolling, fault: AppliedManifestWorkFailed, says: ["Deployment web: forbidden"]}
- name: its rule has not been run
  status: {resourceStatus: {manifests: [{resourceMeta: *webIs, conditions: [*applied, *available]}]}}
  want: {phase: Rolling}
- name: its rule was run on an earlier generation
  status: {resourceStatus: {manifests: [{resourceMeta: *webIs, conditions: [*applied, *available, {<<: *settled, observedGeneration: 1}]}]}}
  want: {phase: Rolling}
- name: available in an earlier generation
  status: {<<: *done, conditions: [*applied, {<<: *available, observedGeneration: 1}]}
  want: {phase: Rolling}
- name: progressing
  status: {resourceStatus: {manifests: [&webBusy {resourceMeta: *webIs, conditions: [*applied, *available, *progressing]}]}}
  want: {phase: Rolling, says: ["Deployment web: Progressing is True"]}
- name: progress unknown
  status: {resourceStatus: {manifests: [{resourceMeta: *webIs, conditions: [*applied, *available, {<<: *settled, status: Unknown}]}]}}
  want: {phase: Rolling}
- name: a fed-back counter rises
  status:
    resourceStatus:
      manifests: [{<<: *webBusy, statusFeedback: {values: [{name: ReadyReplicas, fieldValue: {type: Integer, integer: 1}}]}}]
  want: {phase: Rolling, beats: progressing}
- name: its object is gone
  status: {resourceStatus: {manifests: [{resourceMeta: *webIs, conditions: [*applied, {<<: *available, status: "False"}]}]}}
  want: {phase: Rolling, says: ["Available is False"]}
- {name: rolled out, status: *done, want: {phase: Complete, outcome: Succeeded}}

- {name: not progressing since before the edit, status: *gap, want: {phase: Complete, hold: 30s}}
- name: not progressing since the second of the edit
  status:
    resourceStatus:
      manifests: [{resourceMeta: *webIs, conditions: [*applied, *available, {<<: *settled, lastTransitionTime: "2026-01-01T11:50:00Z"}]}]
  want: {phase: Complete, hold: 30s}
- name: not progressing since before the edit, and the agent has had time to look again
  metadata: {managedFields: [{subresource: status, time: "2026-01-01T11:50:00Z"}]}
  status: *gap
  want: {phase: Complete}
- {name: a first generation has no last one, metadata: {generation: 1}, status: *gap, want: {phase: Complete}}

- name: one of two is degraded, which the work's condition hides
  spec: {workload: {manifests: [*web, *api]}}
  status:
    conditions: [*applied, *available, *settled, {<<: *degraded, status: "False"}]
    resourceStatus: {manifests: [*webDone, {resourceMeta: {ordinal: 1}, conditions: [*applied, *available, *settled, *degraded]}]}
  want: {phase: Rolling, fault: Degraded, says: [Deployment api], superseded: true, outcome: Failed}
- name: its Progressing rule fails, which the agent reports as false
  status: {resourceStatus: {manifests: [{resourceMeta: *webIs, conditions: [*applied, *available, {<<: *broken, type: Progressing}]}]}}
  want: {phase: Rolling, says: ["Progressing rule of Deployment web cannot be evaluated: no such key"], outcome: DeadlineExceeded}
- name: its Degraded rule fails
  status: {resourceStatus: {manifests: [{resourceMeta: *webIs, conditions: [*applied, *available, *settled, {<<: *broken, type: Degraded}]}]}}
  want: {phase: Rolling, says: ["Degraded rule of Deployment web cannot be evaluated"]}
- name: a Ready rule is false
  status: {resourceStatus: {manifests: [{resourceMeta: *webIs, conditions: [*applied, *available, *settled, {type: Ready, status: "False"}]}]}}
  want: {phase: Rolling, says: [Ready is False]}

- name: only one of its two Deployments has a rule
  spec: {workload: {manifests: [*web, *api]}}
  status: *secondExists
  want: {phase: Unknown, reason: CannotJudge, superseded: true, says: ["Deployment api is applied, but Available says only that it exists"]}
- name: a custom resource has no rule
  spec: {workload: {manifests: [*web, {apiVersion: ray.io/v1, kind: RayCluster, metadata: {name: ray}}]}}
  status: *secondExists
  want: {phase: Unknown, reason: CannotJudge, superseded: true, says: [RayCluster ray, a Progressing rule], outcome: Error}
- name: a well-known rule that the agent does not know
  spec: {manifestConfigs: [{<<: *ofWeb, conditionRules: [{condition: Progressing, type: WellKnownConditions}]}]}
  status: {resourceStatus: {manifests: [{resourceMeta: *webIs, conditions: [*applied, *available]}]}}
  want: {phase: Unknown, reason: CannotJudge}
- name: a ConfigMap needs no rule
  spec: {workload: {manifests: [*web, &settings {apiVersion: v1, kind: ConfigMap, metadata: {name: web}}]}}
  status: *secondExists
  want: {phase: Complete, superseded: true}
- name: a ServiceMonitor needs no rule
  spec: {workload: {manifests: [*web, {apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor, metadata: {name: web}}]}}
  status: *secondExists
  want: {phase: Complete, superseded: true}
- name: no workload
  spec: {workload: {manifests: [*settings]}}
  status: {resourceStatus: {manifests: [{conditions: [*applied, *available]}]}}
  want: {phase: Complete, superseded: true, says: [no workload]}

- name: CreateOnly after an edit
  spec: &createOnly {manifestConfigs: [*ofWeb, {<<: *ofWeb, conditionRules: null, updateStrategy: {type: CreateOnly}}]}
  status: *gap
  want: {phase: Unknown, reason: CannotJudge, says: [CreateOnly]}
- {name: CreateOnly at first, metadata: {generation: 1}, spec: *createOnly, status: *done, want: {phase: Complete}}
- name: CreateOnly, and added by the edit
  spec: *createOnly
  status: {resourceStatus: {manifests: [{resourceMeta: *webIs, conditions: [*applied, {<<: *available, lastTransitionTime: *after}, *settled]}]}}
  want: {phase: Complete}
- name: ReadOnly
  spec: {manifestConfigs: [{<<: *ofWeb, updateStrategy: {type: ReadOnly}}]}
  status: *done
  want: {phase: Unknown, reason: CannotJudge, says: [ReadOnly]}

- name: a Job at work
  spec: *job
  status: {resourceStatus: {manifests: [{resourceMeta: *jobIs, conditions: [*applied, *available, {<<: *complete, status: "False"}]}]}}
  want: {phase: Rolling, superseded: true}
- name: a Job has finished, perhaps by failing
  spec: *job
  status: {resourceStatus: {manifests: [*jobFinished]}}
  want: {phase: Unknown, reason: CannotJudge, superseded: true, says: [true for a failure too, object.status.completionTime]}
- name: a Job has finished, and its feedback shows success
  spec: *job
  status: {resourceStatus: {manifests: [{<<: *jobFinished, statusFeedback: {values: [{name: JobComplete, fieldValue: {string: "True"}}]}}]}}
  want: {phase: Complete, superseded: true}
- name: a Job has finished by the user's own rule
  spec: {<<: *job, manifestConfigs: [{resourceIdentifier: *jobIs, conditionRules: [{condition: Complete, type: CEL}]}]}
  status: {resourceStatus: {manifests: [*jobFinished]}}
  want: {phase: Complete, superseded: true}
- name: a manifest was complete before the edit
  status: {resourceStatus: {manifests: [{resourceMeta: *webIs, conditions: [*applied, *available, *settled, {<<: *complete, lastTransitionTime: *before}]}]}}
  want: {phase: Unknown, reason: CannotJudge, says: [applies no edit]}
- name: the work was complete before the edit
  status: {conditions: [{<<: *applied, observedGeneration: 1}, *available, *complete]}
  want: {phase: Failed, reason: EditIgnored, hold: 30s, outcome: Failed}

- {name: scaled, spec: {workload: {manifests: [{<<: *web, spec: {replicas: 5, template: *pod}}]}}, status: *done, want: {phase: Complete}}
- name: scaled to zero
  spec: {workload: {manifests: [{<<: *web, spec: {replicas: 0, template: *pod}}]}}
  status: *done
  want: {phase: Complete, says: [no replicas], facts: {serving: false}}
---
object:
  apiVersion: work.open-cluster-management.io/v1alpha1
  kind: ManifestWorkReplicaSet
  metadata: {name: web, namespace: shop, uid: set, generation: 2}
  spec:
    placementRefs: [{name: prod, rolloutStrategy: {type: Progressive, progressive: {minSuccessTime: 15m}}}]
    manifestWorkTemplate: &template
      workload: {manifests: [{kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{image: "web:2"}]}}}}]}
      manifestConfigs: &rules [{resourceIdentifier: {resource: deployments, name: web}, conditionRules: [{condition: Progressing, type: CEL}]}]
  status:
    summary: {total: 2, applied: 2, available: 2}
    placementSummary: [{name: prod}]
    conditions: [&verified {type: PlacementVerified, status: "True"}, &complete {type: PlacementRolledOut, status: "True", reason: Complete}]
parts:
- &rolling {conditions: [*verified, {type: PlacementRolledOut, status: "False", reason: Progressing}, {type: ManifestworkApplied, status: "True"}]}
- &of {name: web-x, generation: 1, labels: {work.open-cluster-management.io/manifestworkreplicaset: shop.web}}
- &applied {type: Applied, status: "True", observedGeneration: 2}
- &available {type: Available, status: "True", observedGeneration: 2}
- &settled {conditions: [*applied, *available, {type: Progressing, status: "False", observedGeneration: 2}]}
- &done {metadata: {<<: *of, namespace: eu-1}, spec: *template, status: *settled}
- &busy {metadata: {<<: *of, namespace: us-1}, spec: *template, status: {conditions: [*applied, *available, {type: Progressing, status: "True", observedGeneration: 2, message: 1 of 3 updated}]}}
- &old
  <<: *done
  spec: {manifestConfigs: *rules, workload: {manifests: [{kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{image: "web:1"}]}}}}]}}
cases:
- {name: not seen, status: {conditions: null}, want: {phase: Stale}}
- {name: complete, cluster: {manifestworks: [*done, *done]}, want: {phase: Complete, says: [2 of 2 clusters], facts: {budget: 15m0s}}}
- name: the hub has written the template in its own way
  cluster:
    manifestworks:
    - *done
    - <<: *done
      spec:
        workload: {manifests: [{kind: Deployment, metadata: {name: web, creationTimestamp: null}, spec: {template: {spec: {containers: [{image: "web:2"}]}}}}]}
        manifestConfigs: [{resourceIdentifier: {group: "", resource: deployments, name: web}, conditionRules: [{condition: Progressing, type: CEL, message: ""}]}]
  want: {phase: Complete}
- {name: the last Complete after an edit, cluster: {manifestworks: [*old, *old]}, want: {phase: Rolling, says: [0 of 2 clusters], facts: {serving: true}}}
- {name: the last Complete after a work was updated, cluster: {manifestworks: [*done, *busy]}, want: {phase: Rolling, says: ["cluster us-1: Deployment web: 1 of 3 updated"]}}
- {name: the last Complete with no works, want: {phase: Rolling}}
- name: the last Complete after a placement was added
  spec: {placementRefs: [{name: prod}, {name: edge}]}
  cluster: {manifestworks: [*done, *done]}
  want: {phase: Rolling}
- {name: between waves, status: {<<: *rolling, summary: {total: 1}}, cluster: {manifestworks: [*done]}, want: {phase: Rolling}}
- {name: another cluster begins, status: *rolling, cluster: {manifestworks: [*done, *busy]}, want: {phase: Rolling, beats: between waves}}
- name: a cluster is degraded
  status: *rolling
  cluster: {manifestworks: [{<<: *busy, status: {conditions: [*applied, *available, {type: Degraded, status: "True", observedGeneration: 2, message: crashing}]}}]}
  want: {phase: Rolling, fault: Degraded, says: ["cluster us-1: Deployment web: crashing"]}
- name: no cluster is selected
  status: {summary: {total: 0}, conditions: [{type: PlacementVerified, status: "False", reason: PlacementDecisionEmpty}, *complete]}
  want: {phase: Rolling, says: [PlacementDecisionEmpty]}
- {name: its strategy cannot be followed, status: {conditions: [{type: PlacementVerified, status: "False", reason: NotAsExpected}]}, want: {phase: Rolling, says: ["placement cannot be used: NotAsExpected"]}}
- {name: no such placement, status: {conditions: [{type: PlacementVerified, status: "False", reason: PlacementDecisionNotFound}]}, want: {phase: Rolling, says: [PlacementDecisionNotFound]}}
- name: its name is too long
  status: {conditions: [{type: ManifestworkApplied, status: "False", reason: InvalidManifestWorkName}]}
  want: {phase: Failed, reason: InvalidManifestWorkName}
- {name: no rule for the hub to go by, spec: {manifestWorkTemplate: {manifestConfigs: null}}, status: *rolling, want: {phase: Rolling, says: [NoProgressingRule]}}
- name: a cluster's status may be from before the edit
  cluster:
    manifestworks:
    - *done
    - {<<: *done, metadata: {<<: *of, namespace: us-1, generation: 2}, status: {<<: *settled, resourceStatus: {manifests: [*settled]}}}
  want: {phase: Complete, hold: 30s}
- name: its works cannot be read
  metadata: {generation: 1}
  denied: [manifestworks]
  want: {phase: Unknown, reason: Forbidden, says: [list manifestworks], outcome: Error}
