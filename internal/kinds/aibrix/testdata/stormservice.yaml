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
            spec: &decodeSpec {containers: [{name: vllm, image: "vllm:2", env: [{name: MODEL, value: b}], startupProbe: {periodSeconds: 10, failureThreshold: 60}}]}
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
- {name: ready, status: *ready, denied: [pods], want: {phase: Complete}}
- {name: ready and paused, spec: {paused: true}, status: *ready, denied: [pods], want: {phase: Complete}}
- {name: one RoleSet by default, spec: {replicas: null}, status: {<<: *ready, replicas: 1, updatedReplicas: 1, updatedReadyReplicas: 1}, denied: [pods], want: {phase: Complete}}
- {name: Ready with old pods in a RoleSet, status: {<<: *ready, updatedReadyReplicas: 1}, want: {phase: Rolling}}
- {name: Ready with a RoleSet too many, status: {<<: *ready, replicas: 3}, want: {phase: Rolling}}
- {name: Ready with two revisions, status: {<<: *ready, currentRevision: llm-a}, want: {phase: Rolling}}
- {name: full counts without Ready, status: {<<: *ready, conditions: [*processing]}, want: {phase: Rolling}}
- {name: timed out, status: {conditions: [*timedOut]}, want: {phase: Rolling, timeout: binding}}
- name: timed out before this revision
  status: {conditions: [*timedOut]}
  cluster: {controllerrevisions: [{metadata: {name: llm-b, labels: {name: llm}, ownerReferences: [{uid: storm, controller: true}], creationTimestamp: "2026-01-01T11:45:00Z"}}]}
  want: {phase: Rolling}
- name: timed out and then paused
  spec: {paused: true}
  status: {conditions: [*timedOut]}
  cluster: {controllerrevisions: [{metadata: {name: llm-b, labels: {name: llm}, ownerReferences: [{uid: storm, controller: true}], creationTimestamp: "2026-01-01T11:00:00Z"}}]}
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
- name: Ready after an edit in place, with no permission to list pods
  spec: *inPlace
  status: *ready
  denied: [pods]
  want: {phase: Complete, hold: 5s}
- name: Ready after an edit in place, with a pod that lacks it
  spec: *inPlace
  status: *ready
  cluster: {pods: [*newPod, *oldPod]}
  want: {phase: Rolling, reason: PodsNotReady, outcome: DeadlineExceeded, facts: {members: [new]}}
- name: no RoleSets are wanted
  spec: {replicas: 0}
  status: {replicas: 0, readyReplicas: 0, updatedReplicas: 0}
  want: {phase: Complete, outcome: Succeeded}
- name: quota refuses the pods of a RoleSet
  cluster:
    rolesets:
    - &refused
      metadata: {name: llm-roleset-x, labels: {storm-service-name: llm, storm-service-revision: llm-b}}
      status: {conditions: [{type: ReplicaFailure, status: "True", message: exceeded quota}]}
  want: {phase: Rolling, fault: FailedCreate, says: ["llm-roleset-x: exceeded quota"], outcome: Failed}
- name: that RoleSet is of an earlier revision
  cluster: {rolesets: [{<<: *refused, metadata: {name: llm-roleset-x, labels: {storm-service-name: llm, storm-service-revision: llm-a}}}]}
  want: {phase: Rolling}
- name: a new pod is starting, and the old one will then free its quota
  cluster: {rolesets: [*refused], pods: [*newPod, *oldPod]}
  want: {phase: Rolling}
- name: quota refuses the pods of a group
  spec: {template: {spec: {roles: [{<<: *decode, podGroupSize: 2}]}}}
  cluster:
    events: [{metadata: {name: e}, involvedObject: {kind: PodSet, name: llm-roleset-x-decode-0}, message: exceeded quota}]
  want: {phase: Rolling, superseded: true, fault: FailedCreate, outcome: Failed}
- name: Reloader restarts a role
  spec:
    template:
      spec:
        roles: [{<<: *decode, template: {metadata: {annotations: {reloader.stakater.com/last-reloaded-from: settings}}, spec: *decodeSpec}}]
  want: {phase: Rolling}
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
