object:
  apiVersion: serving.knative.dev/v1
  kind: Service
  metadata: {name: web, namespace: shop, uid: ksvc, generation: 2}
  spec:
    template:
      metadata: {annotations: {serving.knative.dev/progress-deadline: 45s}}
      spec: {containers: [{image: "web:2"}]}
  status:
    observedGeneration: 2
    latestCreatedRevisionName: web-2
    latestReadyRevisionName: web-1
    traffic: [{revisionName: web-1, percent: 100}]
    conditions: [{type: Ready, status: Unknown}, {type: ConfigurationsReady, status: Unknown}, &routed {type: RoutesReady, status: "True"}]
parts:
- &configured {type: ConfigurationsReady, status: "True"}
- &ready
  latestReadyRevisionName: web-2
  traffic: [{revisionName: web-2, percent: 100}]
  conditions: [{type: Ready, status: "True"}, *configured, *routed]
- &failed {conditions: [{type: Ready, status: "False"}, {type: ConfigurationsReady, status: "False", reason: RevisionFailed, message: 'Revision "web-2" failed'}]}
- &shifting [{type: Ready, status: Unknown}, *configured, {type: RoutesReady, status: Unknown, reason: RolloutInProgress}]
cases:
- name: deploying
  want: {phase: Rolling, facts: {revision: web-2, deadline: 45s, serving: true, unprobed: false, step: traffic 0%, rollback: web-1}}
- {name: an earlier generation, status: {<<: *ready, observedGeneration: 1}, want: {phase: Stale}}
- name: out of date, with the last rollout's names
  status: {latestCreatedRevisionName: web-1, conditions: [{type: Ready, status: Unknown}, {type: ConfigurationsReady, status: Unknown, reason: OutOfDate}]}
  want: {phase: Stale}
- {name: the reconcile failed, status: {conditions: [{type: Ready, status: Unknown, reason: NewObservedGenFailure}]}, want: {phase: Stale, says: [NewObservedGenFailure]}}
- name: its pods cannot be created
  status: *failed
  cluster: {revisions: [{metadata: {name: web-2}, status: {conditions: [{type: ResourcesAvailable, status: "False", reason: FailedCreate, message: exceeded quota}]}}]}
  want: {phase: Rolling, fault: FailedCreate, says: [exceeded quota], facts: {serving: true}}
- name: unschedulable
  status: *failed
  cluster: {revisions: [{metadata: {name: web-2}, status: {conditions: [{type: ResourcesAvailable, status: "False", reason: Unschedulable, message: no GPU}]}}]}
  want: {phase: Rolling, says: ["Unschedulable: no GPU"]}
- {name: the Revision cannot be read, status: *failed, denied: [revisions], want: {phase: Rolling, fault: RevisionFailed}}
- name: unschedulable, and the Revision cannot be read
  status: {conditions: [{type: ConfigurationsReady, status: "False", reason: RevisionFailed, message: "failed with message: 0/3 nodes are available"}]}
  denied: [revisions]
  want: {phase: Rolling, says: [Unschedulable]}
- name: the first Revision failed
  status: {<<: *failed, latestReadyRevisionName: null, traffic: null}
  want: {phase: Rolling, fault: RevisionFailed, facts: {serving: false, rollback: ""}}
- name: the Revision cannot be created
  status:
    latestCreatedRevisionName: web-1
    conditions: [{type: ConfigurationsReady, status: "False", reason: RevisionFailed, message: "Revision creation failed with message: denied."}]
  want: {phase: Rolling, fault: RevisionCreationFailed, facts: {revision: "", serving: true}}
- {name: the Configuration is another's, status: {conditions: [{type: ConfigurationsReady, status: "False", reason: NotOwned}]}, want: {phase: Failed, reason: NotOwned}}
- name: the last rollout's Route failed
  status: {conditions: [{type: Ready, status: "False"}, {type: ConfigurationsReady, status: Unknown}, {type: RoutesReady, status: "False", reason: RevisionMissing}]}
  want: {phase: Rolling}
- name: the Route lacks a Revision
  status: {<<: *ready, conditions: [*configured, {type: RoutesReady, status: "False", reason: RevisionMissing}]}
  want: {phase: Rolling, fault: RevisionMissing}
- name: the name is taken
  status: {<<: *ready, conditions: [*configured, {type: RoutesReady, status: "False", reason: RevisionNameTaken}]}
  want: {phase: Failed, reason: RevisionNameTaken}
- name: shifting traffic
  status: {<<: *ready, conditions: *shifting, traffic: [{revisionName: web-1, percent: 90}, {revisionName: web-2, percent: 10}]}
  want: {phase: Rolling, says: [RolloutInProgress], facts: {step: traffic 10%}}
- name: more traffic has shifted
  status: {<<: *ready, conditions: *shifting, traffic: [{revisionName: web-1, percent: 80}, {revisionName: web-2, percent: 20}]}
  want: {phase: Rolling, beats: shifting traffic}
- name: a failed reconcile shows the final split in mid-shift
  status: {<<: *ready, conditions: *shifting}
  want: {phase: Rolling, ties: shifting traffic}
- name: shifting its half of the traffic
  spec: &half {traffic: [{revisionName: web-0, percent: 50}, {latestRevision: true, percent: 50}]}
  status: {<<: *ready, conditions: *shifting, traffic: [{revisionName: web-0, percent: 50}, {revisionName: web-1, percent: 40}, {revisionName: web-2, percent: 10}]}
  want: {phase: Rolling, facts: {step: traffic 10%}}
- name: a failed reconcile shows the whole half in mid-shift
  spec: *half
  status: {<<: *ready, conditions: *shifting, traffic: [{revisionName: web-0, percent: 50}, {revisionName: web-2, percent: 50}]}
  want: {phase: Rolling, ties: shifting its half of the traffic}
- {name: Ready on the last Revision, status: {<<: *ready, latestReadyRevisionName: web-1}, want: {phase: Rolling}}
- name: ready and scaled to zero
  status: *ready
  want: {phase: Complete, reason: ScaledToZero, omits: no traffic, outcome: Succeeded}
- name: ready, but its pod is not, and the Revision cannot be read
  status: *ready
  denied: [revisions]
  cluster: {pods: [{metadata: {name: a, labels: {serving.knative.dev/configuration: web, serving.knative.dev/revision: web-2}}}]}
  want: {phase: Complete, outcome: DeadlineExceeded}
- name: the last ready Revision never had traffic
  status: {latestReadyRevisionName: web-1b}
  want: {phase: Rolling, facts: {rollback: web-1}}
- name: the Revision with the traffic has no working pod
  cluster: {pods: [{metadata: {name: a, labels: {serving.knative.dev/configuration: web, serving.knative.dev/revision: web-1}}}]}
  want: {phase: Rolling, facts: {rollback: ""}}
- name: ready, with traffic pinned
  spec: {traffic: [{revisionName: web-1, percent: 100}]}
  status: {<<: *ready, traffic: [{revisionName: web-1, percent: 100}]}
  want: {phase: Complete, reason: ScaledToZero, says: [gets no traffic]}
- {name: another idle timeout, spec: {template: {spec: {idleTimeoutSeconds: 5}}}, want: {phase: Rolling, superseded: true}}
- {name: another concurrency, spec: {template: {spec: {containerConcurrency: 5}}}, want: {phase: Rolling, superseded: true}}
---
object:
  apiVersion: serving.knative.dev/v1
  kind: Configuration
  metadata: {name: web, generation: 2}
  spec: {template: {spec: {containers: [{image: "web:2"}]}}}
  status: {observedGeneration: 2, latestCreatedRevisionName: web-2, latestReadyRevisionName: web-1, conditions: [{type: Ready, status: Unknown}]}
cases:
- {name: deploying, want: {phase: Rolling, facts: {deadline: 0s}}}
- {name: an earlier generation, status: {observedGeneration: 1}, want: {phase: Stale}}
- {name: failed, status: {conditions: [{type: Ready, status: "False", reason: RevisionFailed}]}, want: {phase: Rolling, fault: RevisionFailed, facts: {serving: true}}}
- {name: ready, status: {latestReadyRevisionName: web-2, conditions: [{type: Ready, status: "True"}]}, want: {phase: Complete, reason: ScaledToZero}}
---
object:
  apiVersion: serving.knative.dev/v1
  kind: Revision
  metadata: {name: web-2, generation: 1, annotations: {serving.knative.dev/progress-deadline: 2m}}
  spec: {containers: [{image: "web:2"}]}
  status: {observedGeneration: 1, desiredReplicas: 2, conditions: [{type: Ready, status: Unknown, reason: Deploying}]}
cases:
- {name: deploying, want: {phase: Rolling, says: [Deploying], facts: {deadline: 2m0s, serving: false}}}
- {name: a replica is up, status: {actualReplicas: 1}, want: {phase: Rolling, beats: deploying}}
- {name: a condition turns true, status: {conditions: [{type: ContainerHealthy, status: "True"}]}, want: {phase: Rolling, beats: deploying}}
- {name: no such image, status: {conditions: [{type: ContainerHealthy, status: "False", reason: ContainerMissing}]}, want: {phase: Rolling, fault: ContainerMissing}}
- {name: it exited, status: {conditions: [{type: ContainerHealthy, status: "False", reason: ExitCode3}]}, want: {phase: Rolling, fault: ExitCode3}}
- {name: unschedulable, status: {conditions: [{type: ResourcesAvailable, status: "False", reason: Unschedulable}]}, want: {phase: Rolling, says: [Unschedulable]}}
- {name: no pod can be created, status: {conditions: [{type: ResourcesAvailable, status: "False", reason: FailedCreate}]}, want: {phase: Rolling, fault: FailedCreate}}
- {name: timed out, status: {conditions: [{type: ResourcesAvailable, status: "False", reason: ProgressDeadlineExceeded}]}, want: {phase: Rolling, timeout: binding}}
- name: timed out on a pull
  status: {conditions: [{type: ResourcesAvailable, status: "False", reason: ImagePullBackOff}]}
  want: {phase: Rolling, timeout: binding, fault: ImagePullBackOff}
- {name: the Deployment is another's, status: {conditions: [{type: ResourcesAvailable, status: "False", reason: NotOwned}]}, want: {phase: Failed, reason: NotOwned}}
- {name: resolving its image, status: {conditions: [{type: Ready, status: Unknown, reason: ResolvingDigests}]}, want: {phase: Rolling, says: [ResolvingDigests]}}
- name: activating
  status: {conditions: [{type: Ready, status: "True"}, {type: Active, status: Unknown, reason: Queued}]}
  want: {phase: Complete}
- name: scaled to zero
  status: {desiredReplicas: 0, conditions: [{type: Ready, status: "True"}, {type: Active, status: "False", reason: NoTraffic}]}
  want: {phase: Complete, reason: ScaledToZero, facts: {serving: true}}
