object:
  apiVersion: work.open-cluster-management.io/v1
  kind: ManifestWork
  metadata: {name: web, namespace: eu-1, uid: work, generation: 2}
  spec:
    workload:
      manifests:
      - &web {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 2, template: &pod {spec: {containers: [{image: "web:2"}]}}}}
    manifestConfigs:
    - resourceIdentifier: &id {group: apps, resource: deployments, name: web}
      conditionRules: [{condition: Progressing, type: CEL}]
  status: {}
parts:
- &applied {type: Applied, status: "True", observedGeneration: 2}
- &available {type: Available, status: "True", observedGeneration: 2}
- &progressing {type: Progressing, status: "True", observedGeneration: 2}
- &settled {type: Progressing, status: "False", observedGeneration: 2}
- &degraded {type: Degraded, status: "True", observedGeneration: 2}
- &done {conditions: [*applied, *available, *settled]}
- &job {manifestConfigs: [{resourceIdentifier: *id, conditionRules: [{condition: Complete, type: WellKnownConditions}]}]}
cases:
- {name: not seen, want: {phase: Stale, facts: {images: ["web:2"], revision: 2}}}
- {name: an earlier generation, metadata: {generation: 3}, status: *done, want: {phase: Stale}}
- name: not applied
  status:
    conditions: [{<<: *applied, status: "False", reason: AppliedManifestWorkFailed}]
    resourceStatus: {manifests: [{resourceMeta: {kind: Deployment, name: web}, conditions: [{type: Applied, status: "False", message: forbidden}]}]}
  want: {phase: Rolling, fault: AppliedManifestWorkFailed, says: ["Deployment web: forbidden"]}
- {name: its rule has not been run, status: {conditions: [*applied, *available]}, want: {phase: Rolling}}
- {name: its rule was run on an earlier generation, status: {conditions: [*applied, *available, {<<: *settled, observedGeneration: 1}]}, want: {phase: Rolling}}
- {name: degraded in an earlier generation, status: {conditions: [*applied, *available, *settled, {<<: *degraded, observedGeneration: 1}]}, want: {phase: Rolling}}
- {name: available in an earlier generation, status: {conditions: [*applied, {<<: *available, observedGeneration: 1}, *settled]}, want: {phase: Rolling}}
- {name: progressing, status: {conditions: [*applied, *available, *progressing]}, want: {phase: Rolling}}
- {name: progress unknown, status: {conditions: [*applied, *available, {<<: *progressing, status: Unknown}]}, want: {phase: Rolling}}
- name: a fed-back counter rises
  status:
    conditions: [*applied, *available, *progressing]
    resourceStatus: {manifests: [{statusFeedback: {values: [{name: ReadyReplicas, fieldValue: {type: Integer, integer: 1}}]}}]}
  want: {phase: Rolling, beats: progressing}
- {name: progressing and degraded, status: {conditions: [*applied, *available, *progressing, *degraded]}, want: {phase: Rolling, fault: Degraded}}
- {name: stopped and degraded, status: {conditions: [*applied, *available, *settled, *degraded]}, want: {phase: Rolling, fault: Degraded}}
- {name: rolled out, status: *done, want: {phase: Complete}}
- name: its rule fails, which the agent reports as not progressing
  status:
    <<: *done
    resourceStatus:
      manifests:
      - resourceMeta: {kind: Deployment, name: web}
        conditions: [{type: Progressing, status: "False", reason: ConditionRuleExpressionError, message: "no such key: updatedReplicas"}]
  want: {phase: Rolling, says: ["rule of Deployment web cannot be evaluated: no such key"]}
- name: only one of its two Deployments has a rule
  spec: {workload: {manifests: [*web, {<<: *web, metadata: {name: api}}]}}
  status:
    <<: *done
    resourceStatus:
      manifests:
      - {resourceMeta: {kind: Deployment, name: web}, conditions: [*applied, *available, *settled]}
      - {resourceMeta: {kind: Deployment, name: api}, conditions: [*applied, *available]}
  want: {error: "Deployment api is applied, but Available says only that it exists"}
- name: a ConfigMap beside its Deployment needs no rule
  spec: {workload: {manifests: [*web, {apiVersion: v1, kind: ConfigMap, metadata: {name: web}}]}}
  status:
    <<: *done
    resourceStatus:
      manifests:
      - {resourceMeta: {kind: ConfigMap, name: web}, conditions: [*applied, *available]}
      - {resourceMeta: {kind: Deployment, name: web}, conditions: [*applied, *available, *settled]}
  want: {phase: Complete, superseded: true}
- {name: a Job at work, spec: *job, status: {conditions: [*applied, *available, {type: Complete, status: "False", observedGeneration: 2}]}, want: {phase: Rolling}}
- {name: a Job done, spec: *job, status: {conditions: [*applied, *available, {type: Complete, status: "True", observedGeneration: 2}]}, want: {phase: Complete}}
- name: a Deployment that is only Available
  spec: {manifestConfigs: null}
  status: {conditions: [*applied, *available]}
  want: {error: "Deployment web is applied, but Available says only that it exists"}
- name: a ConfigMap that is only Available
  spec: {manifestConfigs: null, workload: {manifests: [{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}]}}
  status: {conditions: [*applied, *available]}
  want: {phase: Complete, superseded: true, says: [no condition rules]}
- {name: scaled, spec: {workload: {manifests: [{<<: *web, spec: {replicas: 5, template: *pod}}]}}, status: *done, want: {phase: Complete}}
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
- &of {name: web-x, generation: 2, labels: {work.open-cluster-management.io/manifestworkreplicaset: shop.web}}
- &applied {type: Applied, status: "True", observedGeneration: 2}
- &settled {conditions: [*applied, {type: Available, status: "True", observedGeneration: 2}, {type: Progressing, status: "False", observedGeneration: 2}]}
- &done {metadata: {<<: *of, namespace: eu-1}, spec: *template, status: *settled}
- &busy {metadata: {<<: *of, namespace: us-1}, spec: *template, status: {conditions: [*applied, {type: Progressing, status: "True", observedGeneration: 2, message: 1 of 3 updated}]}}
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
- {name: the last Complete after a work was updated, cluster: {manifestworks: [*done, *busy]}, want: {phase: Rolling, says: ["cluster us-1: 1 of 3 updated"]}}
- {name: the last Complete with no works, want: {phase: Rolling}}
- name: the last Complete after a placement was added
  spec: {placementRefs: [{name: prod}, {name: edge}]}
  cluster: {manifestworks: [*done, *done]}
  want: {phase: Rolling}
- {name: between waves, status: {<<: *rolling, summary: {total: 1}}, cluster: {manifestworks: [*done]}, want: {phase: Rolling}}
- {name: another cluster begins, status: *rolling, cluster: {manifestworks: [*done, *busy]}, want: {phase: Rolling, beats: between waves}}
- name: a cluster is degraded
  status: *rolling
  cluster: {manifestworks: [{<<: *busy, status: {conditions: [*applied, {type: Degraded, status: "True", observedGeneration: 2, message: crashing}]}}]}
  want: {phase: Rolling, fault: Degraded, says: ["cluster us-1: crashing"]}
- name: no cluster is selected
  status: {summary: {total: 0}, conditions: [{type: PlacementVerified, status: "False", reason: PlacementDecisionEmpty}, *complete]}
  want: {phase: Rolling, says: [PlacementDecisionEmpty]}
- {name: its strategy cannot be followed, status: {conditions: [{type: PlacementVerified, status: "False", reason: NotAsExpected}]}, want: {phase: Rolling, says: ["placement cannot be used: NotAsExpected"]}}
- {name: no such placement, status: {conditions: [{type: PlacementVerified, status: "False", reason: PlacementDecisionNotFound}]}, want: {phase: Rolling, says: [PlacementDecisionNotFound]}}
- name: its name is too long
  status: {conditions: [{type: ManifestworkApplied, status: "False", reason: InvalidManifestWorkName}]}
  want: {phase: Failed, reason: InvalidManifestWorkName}
- {name: no rule for the hub to go by, spec: {manifestWorkTemplate: {manifestConfigs: null}}, status: *rolling, want: {phase: Rolling, says: [NoProgressingRule]}}
- {name: its works cannot be read, denied: [manifestworks], want: {error: the right to list manifestworks}}
- {name: never edited and its works cannot be read, metadata: {generation: 1}, denied: [manifestworks], want: {phase: Complete}}
