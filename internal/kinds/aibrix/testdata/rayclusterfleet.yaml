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
- name: quota refuses a pod of a new RayCluster
  cluster:
    rayclusterreplicasets: [{metadata: {name: ray-new, uid: set, labels: {app: ray}, ownerReferences: [{uid: fleet, controller: true}]}}]
    rayclusters:
    - metadata: {name: ray-new-x, labels: {app: ray}, ownerReferences: [{uid: set, controller: true}]}
      status: {conditions: [{type: ReplicaFailure, status: "True", message: exceeded quota}]}
  want: {phase: Rolling, fault: FailedCreate, outcome: Failed}
- {name: a complete status with no pod, status: *done, want: {phase: Complete, outcome: DeadlineExceeded}}
- name: workers are scaled
  spec: {template: {spec: {workerGroupSpecs: [{<<: *workers, replicas: 5}]}}}
  want: {phase: Rolling, superseded: true}
- name: a group is renamed
  spec: {template: {spec: {workerGroupSpecs: [{<<: *workers, groupName: cpu}]}}}
  want: {phase: Rolling, superseded: true}
- {name: the autoscaler is turned on, spec: {template: {spec: {enableInTreeAutoscaling: true}}}, want: {phase: Rolling, superseded: true}}
- {name: the template is labelled, spec: {template: {metadata: {labels: {tier: gold}}}}, want: {phase: Rolling, superseded: true}}
- {name: the fleet is scaled, spec: {replicas: 5}, want: {phase: Rolling}}
- name: the controller saves it with empty fields
  spec: {template: {metadata: {}, spec: {workerGroupSpecs: [{<<: *workers, scaleStrategy: {}}]}}}
  want: {phase: Rolling}
- name: a restart is marked on the template
  spec: {template: {metadata: {annotations: {reloader.stakater.com/last-reloaded-from: settings}}}}
  want: {phase: Rolling}
- name: a restart is marked on the head
  spec: {template: {spec: {headGroupSpec: {template: {metadata: {annotations: {reloader.stakater.com/last-reloaded-from: settings}}}}}}}
  want: {phase: Rolling}
- name: no RayClusters are wanted
  spec: {replicas: 0}
  status: {replicas: 0, updatedReplicas: 0, readyReplicas: 0, availableReplicas: 0}
  want: {phase: Complete, outcome: Succeeded}
