object:
  apiVersion: orchestration.aibrix.ai/v1alpha1
  kind: StormService
  metadata: {name: llm, namespace: shop, uid: storm, generation: 2}
  spec:
    replicas: 2
    selector: {matchLabels: {app: llm}}
    template:
      spec:
        roles:
        - &decode
          name: decode
          replicas: 4
          template:
            spec: {containers: [{name: vllm, image: "vllm:2", env: [{name: MODEL, value: b}], startupProbe: {periodSeconds: 10, failureThreshold: 60}}]}
  status:
    {observedGeneration: 2, currentRevision: llm-a, updateRevision: llm-b, replicas: 2, readyReplicas: 1, updatedReplicas: 1,
     roleStatuses: [{name: decode, replicas: 8, readyReplicas: 4}],
     conditions: [&processing {type: Progressing, status: "True", reason: Processing}]}
parts:
- &ready {currentRevision: llm-b, readyReplicas: 2, updatedReplicas: 2, updatedReadyReplicas: 2, conditions: [{type: Ready, status: "True", reason: Ready}]}
- &timedOut {type: Progressing, status: "False", reason: ProgressDeadlineExceeded, lastTransitionTime: "2026-01-01T11:30:00Z"}
- &failure {type: ReplicaFailure, status: "True", reason: Failure, message: webhook denied the request}
- &inPlace {updateStrategy: {type: InPlaceUpdate}}
- &labels {storm-service-name: llm, role-name: decode}
- &renewed {<<: *labels, stormservice.orchestration.aibrix.ai/role-revision-name: llm-b}
- &newPod {metadata: {name: new, labels: *labels}, spec: {containers: [{name: vllm, image: "vllm:2", env: [{name: ROLE_NAME, value: decode}, {name: MODEL, value: b}]}]}}
- &oldPod {metadata: {name: old, labels: *labels}, spec: {containers: [{name: vllm, image: "vllm:2", env: [{name: MODEL, value: a}]}]}}
cases:
- name: processing, on a controller with no deadline
  want: {phase: Rolling, says: ["0 of 2 RoleSets updated and ready, 4 of 8 pods ready"], facts: {revision: llm-b, deadline: 0s, budget: 10m0s, serving: true, counted: false}}
- name: its own deadline
  spec: {progressDeadlineSeconds: 120}
  want: {phase: Rolling, facts: {deadline: 2m0s}}
- {name: an earlier generation, status: {<<: *ready, observedGeneration: 1}, want: {phase: Stale}}
- {name: ready, status: *ready, want: {phase: Complete}}
- {name: ready and paused, spec: {paused: true}, status: *ready, want: {phase: Complete}}
- {name: one RoleSet by default, spec: {replicas: null}, status: {<<: *ready, replicas: 1, updatedReplicas: 1, updatedReadyReplicas: 1}, want: {phase: Complete}}
- {name: Ready with old pods in a RoleSet, status: {<<: *ready, updatedReadyReplicas: 1}, want: {phase: Rolling}}
- {name: Ready with a RoleSet too many, status: {<<: *ready, replicas: 3}, want: {phase: Rolling}}
- {name: Ready with two revisions, status: {<<: *ready, currentRevision: llm-a}, want: {phase: Rolling}}
- {name: full counts without Ready, status: {<<: *ready, conditions: [*processing]}, want: {phase: Rolling}}
- {name: timed out, status: {conditions: [*timedOut]}, want: {phase: Rolling, timeout: binding}}
- name: timed out before this revision
  status: {conditions: [*timedOut]}
  cluster: {controllerrevisions: [{metadata: {name: llm-b, creationTimestamp: "2026-01-01T11:45:00Z"}}]}
  want: {phase: Rolling}
- name: timed out and then paused
  spec: {paused: true}
  status: {conditions: [*timedOut]}
  cluster: {controllerrevisions: [{metadata: {name: llm-b, creationTimestamp: "2026-01-01T11:00:00Z"}}]}
  want: {phase: Paused, reason: StormServicePaused, timeout: binding}
- name: paused
  spec: {paused: true}
  status: {conditions: [{type: Progressing, status: Unknown, reason: DeploymentPaused}]}
  want: {phase: Paused, reason: StormServicePaused}
- {name: resumed, status: {conditions: [{type: Progressing, status: Unknown, reason: DeploymentResumed}]}, want: {phase: Rolling}}
- {name: a failure alone over old counts, status: {<<: *ready, conditions: [*failure]}, want: {phase: Rolling, fault: ReplicaFailure, says: [webhook denied]}}
- name: conditions side by side
  status: {conditions: [*processing, *failure, {type: GangSchedulingError, status: "True", message: 3/4 tasks unschedulable}]}
  want: {phase: Rolling, fault: ReplicaFailure, says: ["GangSchedulingError: 3/4"]}
- name: a pod comes up inside a RoleSet
  status: {roleStatuses: [{name: decode, replicas: 8, readyReplicas: 5}]}
  want: {phase: Rolling, beats: "processing, on a controller with no deadline"}
- name: only a timestamp changes
  status: {conditions: [{<<: *processing, lastTransitionTime: "2026-01-01T11:59:00Z"}]}
  want: {phase: Rolling, ties: "processing, on a controller with no deadline"}
- name: Ready after an edit in place
  spec: *inPlace
  status: *ready
  cluster: {pods: [*newPod]}
  want: {phase: Complete, hold: 5s}
- name: Ready after an edit in place, with a pod that lacks it
  spec: *inPlace
  status: *ready
  cluster: {pods: [*newPod, *oldPod]}
  want: {phase: Complete, hold: 30s, facts: {members: [new]}}
- name: an edit in place that no pod shows
  spec: *inPlace
  cluster: {pods: [*newPod]}
  want: {phase: Rolling}
- name: that pod is replaced
  spec: *inPlace
  cluster: {pods: [{<<: *newPod, metadata: {name: new, labels: *renewed}}]}
  want: {phase: Rolling, beats: an edit in place that no pod shows}
- name: a webhook has rewritten a new pod's image
  cluster: {pods: [{metadata: {name: mirrored, labels: *renewed}, spec: {containers: [{name: vllm, image: "mirror.example.com/vllm:2"}]}}]}
  want: {phase: Rolling, facts: {members: [mirrored]}}
- {name: a role is scaled, spec: {template: {spec: {roles: [{<<: *decode, replicas: 9}]}}}, want: {phase: Rolling}}
- {name: a role is changed, spec: {template: {spec: {roles: [{<<: *decode, podGroupSize: 2}]}}}, want: {phase: Rolling, superseded: true}}
---
object:
  apiVersion: orchestration.aibrix.ai/v1alpha1
  kind: RayClusterFleet
  metadata: {name: ray, namespace: shop, uid: fleet, generation: 2}
  spec:
    replicas: 2
    progressDeadlineSeconds: 600
    selector: {matchLabels: {app: ray}}
    template:
      spec:
        headGroupSpec: {template: {spec: {containers: [{name: head, image: "ray:2"}]}}}
        workerGroupSpecs: [&workers {groupName: gpu, replicas: 2, template: {spec: {containers: [{name: worker, image: "vllm:2"}]}}}]
  status: {observedGeneration: 2, replicas: 3, updatedReplicas: 1, readyReplicas: 2, availableReplicas: 2}
parts:
- &done {replicas: 2, updatedReplicas: 2}
- &sets
  - metadata: {name: ray-old, labels: {app: ray}, annotations: {deployment.kubernetes.io/revision: "9"}, ownerReferences: [{uid: fleet, controller: true}]}
  - metadata: {name: ray-new, labels: {app: ray}, annotations: {deployment.kubernetes.io/revision: "10"}, ownerReferences: [{uid: fleet, controller: true}]}
cases:
- name: rolling
  cluster:
    rayclusterreplicasets: *sets
    pods:
    - metadata: {name: new, labels: {orchestration.aibrix.ai/raycluster-fleet-name: ray}, ownerReferences: [{name: ray-new-x, controller: true}]}
    - metadata: {name: old, labels: {orchestration.aibrix.ai/raycluster-fleet-name: ray}, ownerReferences: [{name: ray-old-x, controller: true}]}
  want: {phase: Rolling, facts: {revision: 10, members: [new], images: ["ray:2", "vllm:2"], deadline: 10m0s, unprobed: false}}
- {name: another is available, status: {availableReplicas: 3}, want: {phase: Rolling, beats: rolling}}
- {name: an old one goes, status: {replicas: 2}, want: {phase: Rolling, beats: rolling}}
- {name: an earlier generation, status: {<<: *done, observedGeneration: 1}, want: {phase: Stale}}
- {name: complete, status: *done, want: {phase: Complete}}
- {name: paused with no condition to say so, spec: {paused: true}, want: {phase: Paused, reason: FleetPaused}}
- {name: no deadline, spec: {progressDeadlineSeconds: 2147483647}, want: {phase: Rolling, facts: {deadline: 0s}}}
- {name: timed out, status: {conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded}]}, want: {phase: Rolling, timeout: binding}}
- name: an earlier revision timed out
  status: {conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded, message: ReplicaSet "ray-old" has timed out progressing.}]}
  cluster: {rayclusterreplicasets: *sets}
  want: {phase: Rolling}
- name: its set cannot be created
  status: {<<: *done, observedGeneration: 1, conditions: [{type: Progressing, status: "False", reason: ReplicaSetCreateError}]}
  want: {phase: Rolling, fault: ReplicaSetCreateError}
- {name: a cluster cannot be created, status: {conditions: [{type: ReplicaFailure, status: "True"}]}, want: {phase: Rolling, fault: FailedCreate}}
- {name: workers are scaled, spec: {template: {spec: {workerGroupSpecs: [{<<: *workers, replicas: 5}]}}}, want: {phase: Rolling}}
