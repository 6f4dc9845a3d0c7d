object:
  apiVersion: apps.kruise.io/v1alpha1
  kind: CloneSet
  metadata: {name: web, namespace: shop, uid: clone, generation: 2}
  spec:
    replicas: 10
    selector: {matchLabels: {app: web}}
    template: {spec: {containers: [{name: app, image: "web:2", readinessProbe: {}}]}}
  status:
    {observedGeneration: 2, currentRevision: web-a, updateRevision: web-b,
     replicas: 10, readyReplicas: 9, availableReplicas: 9, updatedReplicas: 4, updatedAvailableReplicas: 3}
parts:
- &done {currentRevision: web-b, updatedReplicas: 10, availableReplicas: 10, updatedAvailableReplicas: 10}
- &timedOut {type: Progressing, status: "False", reason: ProgressDeadlineExceeded}
- &owned [{uid: clone, controller: true}]
- &readyPod {conditions: [{type: Ready, status: "True"}]}
cases:
- name: rolling
  cluster:
    controllerrevisions:
    - {metadata: {name: web-a, labels: {app: web}, ownerReferences: *owned}, revision: 1}
    - {metadata: {name: web-bad, labels: {app: web}, ownerReferences: *owned}, revision: 2}
    - {metadata: {name: web-b, labels: {app: web}, ownerReferences: *owned}, revision: 3}
  denied: [pods]
  want: {phase: Rolling, facts: {revision: web-b, deadline: 0s, rollback: 1}}
- {name: another is available, status: {updatedAvailableReplicas: 4}, want: {phase: Rolling, beats: rolling}}
- {name: an earlier generation, status: {<<: *done, observedGeneration: 1}, want: {phase: Stale}}
- {name: available, status: *done, want: {phase: Complete}}
- {name: available and paused, spec: {updateStrategy: {paused: true}}, status: *done, want: {phase: Complete}}
- {name: one revision but not available, status: {<<: *done, availableReplicas: 9, updatedAvailableReplicas: 9}, want: {phase: Rolling}}
- {name: paused, spec: {updateStrategy: {paused: true}}, want: {phase: Paused, reason: UpdatePaused}}
- {name: OnDelete, spec: {updateStrategy: {type: OnDelete}}, want: {phase: Paused, reason: OnDelete}}
- {name: partition reached, spec: {updateStrategy: {partition: 7}}, want: {phase: Complete, reason: PartitionReached}}
- {name: partition not reached, spec: {updateStrategy: {partition: 6}}, want: {phase: Rolling}}
- {name: partition with a surplus old pod, spec: {updateStrategy: {partition: 7}}, status: {replicas: 12}, want: {phase: Rolling}}
- {name: partition allows none, spec: {updateStrategy: {partition: 12}}, want: {phase: Paused, reason: PartitionHolds}}
- {name: partition on first creation, spec: {updateStrategy: {partition: 7}}, status: {replicas: 4, availableReplicas: 3}, want: {phase: Rolling}}
- name: a canary is undone, but the partition keeps its pod
  spec: {updateStrategy: {partition: 9}}
  status: {currentRevision: web-b, updatedReplicas: 9, updatedAvailableReplicas: 9}
  want: {phase: Paused, reason: PartitionHolds, says: [undone]}
- {name: partition of no kind, spec: {updateStrategy: {partition: "7"}}, want: {error: neither a count nor a percentage}}
- {name: 99% of 0, spec: {replicas: 0, updateStrategy: {partition: 99%}}, want: {phase: Rolling, facts: {partition: 0}}}
- {name: 1% of 1, spec: {replicas: 1, updateStrategy: {partition: 1%}}, want: {phase: Paused, reason: PartitionHolds, facts: {partition: 1}}}
- {name: 99% of 9, spec: {replicas: 9, updateStrategy: {partition: 99%}}, want: {phase: Complete, reason: PartitionReached, facts: {partition: 8}}}
- {name: 0.01% of 9, spec: {replicas: 9, updateStrategy: {partition: 0.01%}}, want: {phase: Rolling, facts: {partition: 1}}}
- {name: 1% of 10, spec: {updateStrategy: {partition: 1%}}, want: {phase: Rolling, facts: {partition: 1}}}
- {name: 90% of 10, spec: {updateStrategy: {partition: 90%}}, want: {phase: Complete, reason: PartitionReached, facts: {partition: 9}}}
- {name: 10 of 10, spec: {updateStrategy: {partition: 10}}, want: {phase: Paused, reason: PartitionHolds, facts: {partition: 10}}}
- {name: 100% of 99, spec: {replicas: 99, updateStrategy: {partition: 100%}}, want: {phase: Paused, reason: PartitionHolds, facts: {partition: 99}}}
- {name: 99.99% of 999, spec: {replicas: 999, updateStrategy: {partition: 99.99%}}, want: {phase: Complete, reason: PartitionReached, facts: {partition: 998}}}
- {name: timed out, spec: {progressDeadlineSeconds: 60}, status: {conditions: [*timedOut]}, want: {phase: Rolling, timeout: advisory, facts: {deadline: 1m0s}}}
- {name: available since it timed out, status: {<<: *done, conditions: [*timedOut]}, want: {phase: Complete, timeout: advisory}}
- {name: no deadline, spec: {progressDeadlineSeconds: 2147483647}, want: {phase: Rolling, facts: {deadline: 0s}}}
- name: an error from before the edit
  metadata: {managedFields: [{time: "2026-01-01T11:59:00Z"}]}
  status: {conditions: [{type: FailedScale, status: "True", message: exceeded quota, lastTransitionTime: "2026-01-01T09:00:00Z"}]}
  want: {phase: Rolling, omits: FailedScale}
- name: a write that lost a race
  status: {conditions: [{type: FailedUpdate, status: "True", message: "the object has been modified; please apply your changes"}]}
  want: {phase: Rolling, omits: FailedUpdate}
- name: an error beside a new pod that is not ready
  status: {conditions: [{type: FailedUpdate, status: "True", message: denied}]}
  cluster: {pods: [{metadata: {name: new, labels: {app: web, controller-revision-hash: b}, ownerReferences: *owned}}]}
  want: {phase: Rolling, omits: FailedUpdate}
- name: no replicas from the start, under a pause
  spec: {replicas: 0, updateStrategy: {paused: true}}
  status: {replicas: 0, readyReplicas: 0, availableReplicas: 0, updatedReplicas: 0, updatedAvailableReplicas: 0}
  want: {phase: Complete, outcome: Succeeded}
- {name: a complete status with no pod, status: *done, want: {phase: Complete, outcome: DeadlineExceeded}}
- name: Reloader restarts it
  spec: {template: {metadata: {annotations: {reloader.stakater.com/last-reloaded-from: settings}}}}
  want: {phase: Rolling}
- name: an error that nothing else explains
  status: {conditions: [{type: FailedScale, status: "True", message: exceeded quota}]}
  want: {phase: Rolling, says: [FailedScale, exceeded quota]}
- name: a pod cannot be created
  status: {replicas: 9}
  cluster:
    events:
    - {metadata: {name: e}, involvedObject: {uid: clone}, message: 'failed to create pod: exceeded quota, pod: {"env":[{"value":"hunter2"}]}'}
  want: {phase: Rolling, fault: FailedCreate, says: [exceeded quota], omits: hunter2}
- name: a pod that is updated in place is still Ready from before
  spec: {replicas: 2, updateStrategy: {partition: 1}}
  status: {replicas: 2, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1, updatedAvailableReplicas: 0}
  cluster:
    pods:
    - {metadata: {name: long, labels: {app: web, controller-revision-hash: web-b}, ownerReferences: *owned}, status: *readyPod}
    - {metadata: {name: old, labels: {app: web, controller-revision-hash: web-a}, ownerReferences: *owned}, status: *readyPod}
    - {metadata: {name: short, labels: {app: web, controller-revision-hash: b}, ownerReferences: *owned}, status: *readyPod}
  want: {phase: Rolling, facts: {members: [long, short]}}
---
object:
  apiVersion: apps.kruise.io/v1beta1
  kind: CloneSet
  metadata: {name: web, generation: 2}
  spec: {replicas: 10, template: {spec: {containers: [{name: app, image: "web:2"}]}}}
  status: {observedGeneration: 2, currentRevision: web-a, updateRevision: web-b, replicas: 10, updatedReplicas: 3, updatedAvailableReplicas: 3}
cases:
- {name: v1beta1 paused, spec: {updateStrategy: {rollingUpdate: {paused: true}}}, want: {phase: Paused, reason: UpdatePaused}}
- {name: v1beta1 partition, spec: {updateStrategy: {rollingUpdate: {partition: 65%}}}, want: {phase: Complete, reason: PartitionReached}}
- {name: v1beta1 OnDelete, spec: {updateStrategy: {type: OnDelete}}, want: {phase: Paused, reason: OnDelete}}
---
object:
  apiVersion: apps.kruise.io/v1beta1
  kind: StatefulSet
  metadata: {name: db, uid: asts, generation: 2}
  spec: {replicas: 5, selector: {matchLabels: {app: db}}, template: {spec: {containers: [{name: db, image: "db:2"}]}}}
  status:
    {observedGeneration: 2, currentRevision: db-a, updateRevision: db-b,
     replicas: 5, readyReplicas: 5, availableReplicas: 4, updatedReplicas: 3, updatedAvailableReplicas: 2}
parts:
- &done {updatedReplicas: 5, availableReplicas: 5, updatedAvailableReplicas: 5}
- &shrinking {<<: *done, currentRevision: db-b, replicas: 6}
- &surplus
  metadata: {name: db-5, deletionTimestamp: "2026-01-01T12:00:30Z", labels: {app: db, controller-revision-hash: db-b}, ownerReferences: [{uid: asts, controller: true}]}
- &owned {labels: {app: db, controller-revision-hash: db-b}, ownerReferences: [{uid: asts, controller: true}]}
- &ready {conditions: [{type: Ready, status: "True"}]}
- &two {replicas: 2, readyReplicas: 2, availableReplicas: 2, updatedReplicas: 2, updatedAvailableReplicas: 2}
- &oneAndFive
  pods: [{metadata: {<<: *owned, name: db-1}, status: *ready}, {metadata: {<<: *owned, name: db-5}, status: *ready}]
cases:
- {name: rolling, want: {phase: Rolling, facts: {unprobed: true}}}
- {name: another is ready, status: {updatedReadyReplicas: 3}, want: {phase: Rolling, beats: rolling}}
- {name: an earlier generation, status: {<<: *done, observedGeneration: 1}, want: {phase: Stale}}
- {name: complete, status: *done, want: {phase: Complete}}
- {name: scaled down to a broken pod, spec: {replicas: 4}, status: {<<: *done, availableReplicas: 4, updatedAvailableReplicas: 4}, want: {phase: Rolling}}
- {name: paused, spec: {updateStrategy: {rollingUpdate: {paused: true}}}, want: {phase: Paused, reason: UpdatePaused}}
- {name: OnDelete, spec: {updateStrategy: {type: OnDelete}}, want: {phase: Paused, reason: OnDelete}}
- {name: OnDelete once all were deleted, spec: {updateStrategy: {type: OnDelete}}, status: *done, want: {phase: Complete}}
- {name: partition reached, spec: {updateStrategy: {rollingUpdate: {partition: 3}}}, want: {phase: Complete, reason: PartitionReached}}
- {name: partition not reached, spec: {updateStrategy: {rollingUpdate: {partition: 2}}}, want: {phase: Rolling}}
- name: going back, with pods above the partition still to replace
  spec: {updateStrategy: {rollingUpdate: {partition: 3}}}
  status: {currentRevision: db-b}
  want: {phase: Rolling}
- name: going back in no order
  spec: {updateStrategy: {rollingUpdate: {partition: 3, unorderedUpdate: {}}}}
  status: {currentRevision: db-b}
  want: {phase: Paused, reason: PartitionHolds}
- name: going back under a partition that allows no update
  spec: {updateStrategy: {rollingUpdate: {partition: 5}}}
  status: {currentRevision: db-b}
  want: {phase: Paused, reason: PartitionHolds}
- name: a terminating pod is no undone canary
  spec: {updateStrategy: {rollingUpdate: {partition: 3, unorderedUpdate: {}}}}
  status: *shrinking
  cluster: {pods: [*surplus]}
  want: {phase: Rolling}
- name: a terminating pod is no old one for OnDelete to keep
  spec: {updateStrategy: {type: OnDelete}}
  status: *shrinking
  cluster: {pods: [*surplus]}
  want: {phase: Rolling}
- name: the ordinals around the reserved ones
  spec: {replicas: 2, reserveOrdinals: ["3-4", 0, "2-3", "6-2000000000"]}
  status: *two
  cluster: *oneAndFive
  want: {phase: Complete}
- name: a pod of a reserved ordinal fills no place
  spec: {replicas: 2, reserveOrdinals: ["0-3"]}
  status: *two
  cluster: *oneAndFive
  want: {phase: Rolling, facts: {members: [db-5]}}
- {name: nor does one whose reservations were taken away, spec: {replicas: 2}, status: *two, cluster: *oneAndFive, want: {phase: Rolling}}
- name: nor one below the start
  spec: {replicas: 2, ordinals: {start: 4}}
  status: *two
  cluster: *oneAndFive
  want: {phase: Rolling, says: [StatefulSetStartOrdinal]}
- name: reservations count from the start
  spec: {replicas: 2, ordinals: {start: 1}, reserveOrdinals: [0, "2-4"]}
  status: *two
  cluster: *oneAndFive
  want: {phase: Complete}
- name: a malformed range reserves nothing
  spec: {replicas: 2, reserveOrdinals: [0, "2-4", "7"]}
  status: *two
  cluster: *oneAndFive
  want: {phase: Rolling}
- {name: reservations without permission to list pods, spec: {reserveOrdinals: [1]}, status: *done, denied: [pods], want: {phase: Unknown, reason: Forbidden, says: [list pods]}}
- name: reservations taken away while no pod can be created, without permission to list pods
  status: *done
  denied: [pods]
  cluster: {events: [{metadata: {name: e}, involvedObject: {uid: asts}, message: denied, lastTimestamp: "2026-01-01T11:59:00Z"}]}
  want: {phase: Unknown, reason: Forbidden, fault: FailedCreate, says: [list pods]}
- name: reservations that were never edited
  metadata: {generation: 1}
  spec: {reserveOrdinals: [1]}
  status: *done
  denied: [pods]
  want: {phase: Complete}
- {name: minReadySeconds, spec: {updateStrategy: {rollingUpdate: {minReadySeconds: 20}}}, want: {phase: Rolling, facts: {budget: 20s}}}
- name: a crashing revision is undone, and its pod holds the set up
  status: {currentRevision: db-b, updatedReplicas: 4}
  cluster:
    controllerrevisions: &undone
    - {metadata: {<<: *owned, name: db-crash, creationTimestamp: "2026-01-01T11:58:00Z"}, revision: 2}
    - {metadata: {<<: *owned, name: db-b, creationTimestamp: "2026-01-01T09:00:00Z"}, revision: 3}
    pods:
    - metadata: {<<: *owned, name: db-4, labels: &crashing {app: db, controller-revision-hash: db-crash}}
  want: {phase: Rolling, says: ["OldPodNotReady: pod db-4"], facts: {rollback: ""}}
- name: that pod is Ready between two crashes
  status: {currentRevision: db-b, updatedReplicas: 4}
  cluster: {controllerrevisions: *undone, pods: [{metadata: {<<: *owned, name: db-4, labels: *crashing}, status: *ready}]}
  want: {phase: Rolling, facts: {rollback: ""}}
- name: a second bad revision follows the first
  status: {availableReplicas: 0, updatedAvailableReplicas: 0}
  cluster:
    controllerrevisions:
    - {metadata: {<<: *owned, name: db-a, creationTimestamp: "2026-01-01T09:00:00Z"}, revision: 1}
    - {metadata: {<<: *owned, name: db-crash, creationTimestamp: "2026-01-01T11:50:00Z"}, revision: 2}
    - {metadata: {<<: *owned, name: db-b, creationTimestamp: "2026-01-01T11:58:00Z"}, revision: 3}
  want: {phase: Rolling, facts: {rollback: 1}}
- {name: an error, status: {conditions: [{type: FailedCreatePod, status: "True", message: denied}]}, want: {phase: Rolling, says: [FailedCreatePod, denied]}}
---
object:
  apiVersion: apps.kruise.io/v1alpha1
  kind: StatefulSet
  metadata: {name: db, generation: 2}
  spec: {replicas: 2, template: {spec: {containers: [{name: db, image: "db:2"}]}}}
  status: {observedGeneration: 2, currentRevision: db-a, updateRevision: db-b, replicas: 2, availableReplicas: 2, updatedReplicas: 1}
cases:
- {name: v1alpha1 partition, spec: {updateStrategy: {rollingUpdate: {partition: 1}}}, want: {phase: Complete, reason: PartitionReached}}
- {name: v1alpha1 complete, status: {updatedReplicas: 2}, want: {phase: Complete}}
- name: v1alpha1 does not show what is reserved
  metadata: {uid: asts}
  spec: {selector: {matchLabels: {app: db}}}
  status: {updatedReplicas: 2}
  cluster:
    pods:
    - metadata: {name: db-5, labels: {app: db, controller-revision-hash: db-b}, ownerReferences: [{uid: asts, controller: true}]}
  want: {phase: Complete, facts: {members: [db-5]}}
---
object:
  apiVersion: apps.kruise.io/v1beta1
  kind: DaemonSet
  metadata: {name: agent, uid: ads, generation: 2}
  spec: {selector: {matchLabels: {app: agent}}, template: {spec: {containers: [{name: agent, image: "agent:2"}]}}}
  status:
    {observedGeneration: 2, updateRevision: b, desiredNumberScheduled: 3, currentNumberScheduled: 3,
     updatedNumberScheduled: 1, numberReady: 3, numberAvailable: 3}
parts:
- &owned [{uid: ads, controller: true}]
- &ready {conditions: [{type: Ready, status: "True"}]}
- &pods
  - &updated {metadata: {name: a, labels: {app: agent, controller-revision-hash: b}, ownerReferences: *owned}, spec: {nodeName: one}, status: *ready}
  - &old {metadata: {name: b, labels: {app: agent, controller-revision-hash: a}, ownerReferences: *owned}, spec: {nodeName: two}, status: *ready}
  - {metadata: {name: c, labels: {app: agent, controller-revision-hash: a}, ownerReferences: *owned}, spec: {nodeName: three}, status: *ready}
- &canaryNodes {updateStrategy: {rollingUpdate: {selector: {matchLabels: {canary: "yes"}}}}}
cases:
- {name: rolling, want: {phase: Rolling, facts: {revision: b}}}
- {name: another is updated, status: {updatedNumberScheduled: 2}, want: {phase: Rolling, beats: rolling}}
- {name: an earlier generation, status: {observedGeneration: 1, updatedNumberScheduled: 3}, want: {phase: Stale}}
- {name: complete, status: {updatedNumberScheduled: 3}, want: {phase: Complete}}
- {name: updated but unavailable, status: {updatedNumberScheduled: 3, numberAvailable: 2}, want: {phase: Rolling}}
- {name: paused, spec: {updateStrategy: {rollingUpdate: {paused: true}}}, want: {phase: Paused, reason: UpdatePaused}}
- {name: OnDelete, spec: {updateStrategy: {type: OnDelete}}, want: {phase: Paused, reason: OnDelete}}
- {name: a percentage rounds down, spec: {updateStrategy: {rollingUpdate: {partition: 60%}}}, want: {phase: Rolling, facts: {partition: 1}}}
- {name: partition reached, spec: {updateStrategy: {rollingUpdate: {partition: 70%}}}, want: {phase: Complete, reason: PartitionReached}}
- {name: partition with a pod unavailable, spec: {updateStrategy: {rollingUpdate: {partition: 2}}}, status: {numberAvailable: 2}, want: {phase: Rolling}}
- name: a canary is undone, but its broken pod is kept
  spec: {updateStrategy: {rollingUpdate: {partition: 2}}}
  status: {updatedNumberScheduled: 2, numberAvailable: 2}
  want: {phase: Rolling}
- name: the partition holds back creation
  spec: {scaleStrategy: {partitionedScaling: true}, updateStrategy: {rollingUpdate: {partition: 2}}}
  status: {currentNumberScheduled: 1, numberReady: 1, numberAvailable: 1}
  want: {phase: Complete, reason: PartitionReached}
- name: the selected nodes are updated
  spec: *canaryNodes
  cluster: {pods: *pods, nodes: [{metadata: {name: one, labels: {canary: "yes"}}}]}
  want: {phase: Complete, reason: PartitionReached}
- name: a selected node is not updated
  spec: *canaryNodes
  cluster: {pods: *pods, nodes: [{metadata: {name: one, labels: {canary: "yes"}}}, {metadata: {name: two, labels: {canary: "yes"}}}]}
  want: {phase: Rolling}
- name: quota refuses a pod, and the status still counts it
  status: {numberReady: 2, numberAvailable: 2}
  cluster:
    pods: [*updated, *old]
    events: [&refused {metadata: {name: e}, involvedObject: {uid: ads}, lastTimestamp: "2026-01-01T11:59:30Z", message: exceeded quota}]
  want: {phase: Rolling, fault: FailedCreate, outcome: Failed}
- name: quota refuses its first pod, so that no status is written
  metadata: {managedFields: [{time: "2026-01-01T11:59:00Z"}]}
  status: {observedGeneration: 0}
  cluster: {events: [*refused]}
  want: {phase: Stale, fault: FailedCreate, outcome: Failed}
- name: the refusal came before an edit that is not observed
  metadata: {managedFields: [{time: "2026-01-01T11:59:40Z"}]}
  status: {observedGeneration: 1}
  cluster: {events: [*refused]}
  want: {phase: Stale, outcome: DeadlineExceeded}
- name: a node was down before the release
  status: {desiredNumberScheduled: 2, currentNumberScheduled: 2, numberReady: 1, numberAvailable: 1}
  cluster:
    pods: [*updated, {<<: *old, status: {}}]
    nodes: [&down {metadata: {name: two}, status: {conditions: [{type: Ready, status: Unknown, lastTransitionTime: "2026-01-01T11:59:00Z"}]}}]
  want: {phase: Complete, says: [node two], outcome: Succeeded}
- name: a node goes down after an old pod on it was updated in place
  status: {desiredNumberScheduled: 2, currentNumberScheduled: 2, updatedNumberScheduled: 2, numberReady: 1, numberAvailable: 1}
  cluster:
    nodes: [*down]
    pods:
    - *updated
    - metadata:
        name: b
        creationTimestamp: "2026-01-01T09:00:00Z"
        labels: {app: agent, controller-revision-hash: b}
        annotations: {apps.kruise.io/inplace-update-state: '{"updateTimestamp": "2026-01-01T11:58:00Z"}'}
        ownerReferences: *owned
      spec: {nodeName: two}
      status: {containerStatuses: [{name: agent, state: {running: {}}}]}
  want: {phase: Rolling, says: [stopped being ready after its new pod], outcome: DeadlineExceeded}
- name: every node has dropped out
  status: &none {desiredNumberScheduled: 0, currentNumberScheduled: 0, updatedNumberScheduled: 0, numberReady: 0, numberAvailable: 0}
  cluster: {pods: [{<<: *updated, status: {}}]}
  want: {phase: Rolling, reason: NodeNotReady, outcome: DeadlineExceeded}
- {name: an empty node pool, metadata: {generation: 1}, status: *none, want: {phase: Complete, outcome: Succeeded}}
- name: a mistyped node selector
  spec: {template: {spec: {nodeSelector: {pool: tpyo}}}}
  status: *none
  cluster:
    nodes: [{metadata: {name: one}}]
    controllerrevisions:
    - {metadata: {name: agent-a, labels: {app: agent}, ownerReferences: *owned}, revision: 1}
    - {metadata: {name: agent-b, labels: {app: agent}, ownerReferences: *owned}, revision: 2}
  want: {phase: Failed, reason: NoMatchingNode, superseded: true}
- {name: the nodes cannot be read, spec: *canaryNodes, denied: [nodes], want: {phase: Unknown, reason: Forbidden, says: [list nodes]}}
---
object:
  apiVersion: apps.kruise.io/v1alpha1
  kind: DaemonSet
  metadata: {name: agent, generation: 2}
  spec: {template: {spec: {containers: [{name: agent, image: "agent:2"}]}}, updateStrategy: {rollingUpdate: {partition: 2}}}
  status: {observedGeneration: 2, daemonSetHash: b, desiredNumberScheduled: 3, currentNumberScheduled: 3, updatedNumberScheduled: 1, numberAvailable: 3}
cases:
- {name: v1alpha1 partition, want: {phase: Complete, reason: PartitionReached, facts: {revision: b}}}
