object:
  apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata: {name: job-train-1, namespace: shop, uid: wl, generation: 2, labels: {kueue.x-k8s.io/job-uid: job}}
  spec: {queueName: gpus, podSets: [{name: main, count: 1, template: {spec: {containers: [{name: app, image: "train:2"}]}}}]}
  status: {}
parts:
- &reserved {type: QuotaReserved, status: "True", observedGeneration: 1}
- &admitted {type: Admitted, status: "True", observedGeneration: 1}
- &rejected {type: Evicted, status: "True", reason: DeactivatedDueToAdmissionCheck, message: "Admission check(s): capacity, were rejected"}
- &replaced {conditions: [{type: Finished, status: "True", reason: WorkloadSliceReplaced}]}
- &ofJob {ownerReferences: [{apiVersion: batch/v1, kind: Job, name: train, uid: job, controller: true}]}
- &ofPod {ownerReferences: [&ownerA {apiVersion: v1, kind: Pod, name: a, uid: a}]}
- &ofGroup {ownerReferences: [*ownerA, {apiVersion: v1, kind: Pod, name: b, uid: b}]}
- &twoPods {podSets: [{name: main, count: 2, template: {spec: {containers: [{name: app, image: "train:2"}]}}}]}
- &podA {name: a, uid: a, creationTimestamp: "2026-01-01T11:00:00Z"}
- &podB {name: b, uid: b, creationTimestamp: "2026-01-01T11:00:00Z"}
- &service {restartPolicy: Always, containers: [{name: app, image: "train:2", readinessProbe: {}}]}
- &task {restartPolicy: Never, containers: [{name: app, image: "train:2"}]}
- &up
  phase: Running
  conditions: [{type: Ready, status: "True"}]
  containerStatuses: [{name: app, ready: true, state: {running: {startedAt: "2026-01-01T11:00:00Z"}}}]
- &noImage {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ImagePullBackOff}}}]}
cases:
- {name: no conditions, want: {phase: Queued, reason: WaitingForQuota, says: [queue gpus], facts: {images: ["train:2"]}}}
- name: no quota
  status: {conditions: [{type: QuotaReserved, status: "False", reason: Pending, message: insufficient unused quota for cpu}]}
  want: {phase: Queued, reason: WaitingForQuota, says: [insufficient unused quota]}
- name: on a check
  status: {conditions: [*reserved], admissionChecks: [{name: capacity, state: Pending, message: ETA 14:00}, {name: budget, state: Ready}]}
  want: {phase: Queued, reason: AdmissionChecks, says: ["admission check capacity is Pending: ETA 14:00"], omits: budget}
- name: a later ETA
  status: {conditions: [*reserved], admissionChecks: [{name: capacity, state: Retry, message: ETA 15:00}]}
  want: {phase: Queued, reason: AdmissionChecks, ties: on a check}
- name: about to be admitted
  status: {conditions: [*reserved], admissionChecks: [{name: capacity, state: Ready, message: nodes are up}]}
  want: {phase: Queued, reason: AdmissionChecks, says: ["admission check capacity is Ready: nodes are up"]}
- name: on topology
  status: {conditions: [*reserved, {type: Admitted, status: "False", reason: PendingDelayedTopologyRequests, message: topology is pending}]}
  want: {phase: Queued, reason: AdmissionChecks, says: [topology is pending]}
- {name: admitted, status: {conditions: [*reserved, *admitted]}, want: {phase: Running, reason: Admitted}}
- {name: its pods are not ready, status: {conditions: [*admitted, {type: PodsReady, status: "False", reason: WaitForStart}]}, want: {phase: Rolling}}
- name: its Job runs no pod
  metadata: *ofJob
  status: {conditions: [*admitted]}
  cluster: {jobs: [{metadata: {name: train, uid: job}}]}
  want: {phase: Rolling, says: [0 active]}
- name: its Job has yet to be resumed
  metadata: *ofJob
  status: {conditions: [*admitted]}
  cluster: {jobs: [{metadata: {name: train, uid: job}, spec: {suspend: true}}]}
  want: {phase: Rolling, says: [waiting for Kueue to start it]}
- name: its Job cannot be read
  metadata: *ofJob
  status: {conditions: [*admitted]}
  denied: [jobs]
  want: {phase: Unknown, reason: Forbidden, says: [get jobs], outcome: Error}
- name: its Job is gone
  metadata: *ofJob
  status: {conditions: [*admitted]}
  want: {phase: Rolling, says: [Job train is gone], outcome: DeadlineExceeded}
- name: its StatefulSet was created again
  metadata: {ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, uid: first}]}
  status: {conditions: [*admitted]}
  cluster: {statefulsets: [{metadata: {name: db, uid: second}}]}
  want: {phase: Rolling, says: [StatefulSet db is gone], outcome: DeadlineExceeded}
- name: its owner is a service that is not followed
  metadata: {ownerReferences: [{apiVersion: ray.io/v1, kind: RayCluster, name: ray, uid: ray}]}
  status: {conditions: [*admitted]}
  want: {phase: Unknown, reason: CannotJudge, says: [RayCluster ray], outcome: Error}
- name: its long-running pod is ready
  metadata: *ofPod
  status: {conditions: [*admitted]}
  cluster: {pods: [{metadata: *podA, spec: *service, status: *up}]}
  want: {phase: Complete, outcome: Succeeded, facts: {serving: true, batch: false, images: ["train:2"]}}
- name: its long-running pod is not scheduled
  metadata: *ofPod
  status: {conditions: [*admitted]}
  cluster: {pods: [{metadata: *podA, spec: *service}, {metadata: *podB, spec: *service, status: *up}]}
  want: {phase: Rolling, outcome: DeadlineExceeded}
- name: its pod has no image
  metadata: *ofPod
  status: {conditions: [*admitted]}
  cluster: {pods: [{metadata: *podA, spec: *task, status: *noImage}]}
  want: {phase: Rolling, outcome: Failed}
- name: its pod is at work
  metadata: *ofPod
  status: {conditions: [*admitted]}
  cluster: {pods: [{metadata: *podA, spec: *task, status: *up}]}
  want: {phase: Running, reason: PodRunning, facts: {batch: true}}
- name: its pod is gone
  metadata: *ofPod
  status: {conditions: [*admitted]}
  want: {phase: Rolling, outcome: DeadlineExceeded}
- name: its pod cannot be read
  metadata: *ofPod
  status: {conditions: [*admitted]}
  denied: [pods]
  want: {phase: Unknown, reason: Forbidden, says: [list pods], outcome: Error}
- name: its pod group is ready
  metadata: *ofGroup
  spec: *twoPods
  status: {conditions: [*admitted]}
  cluster: {pods: [{metadata: *podA, spec: *service, status: *up}, {metadata: *podB, spec: *service, status: *up}]}
  want: {phase: Complete, outcome: Succeeded}
- name: its pod group lacks a pod
  metadata: *ofPod
  spec: *twoPods
  status: {conditions: [*admitted]}
  cluster: {pods: [{metadata: *podA, spec: *service, status: *up}]}
  want: {phase: Rolling, outcome: DeadlineExceeded}
- name: its pod group has work left
  metadata: *ofGroup
  spec: *twoPods
  status: {conditions: [*admitted]}
  cluster: {pods: [{metadata: *podA, spec: *task, status: {phase: Succeeded}}, {metadata: *podB, spec: *task, status: *up}]}
  want: {phase: Running, reason: PodRunning}
- name: a failed pod of its group is not replaced
  metadata: *ofGroup
  spec: *twoPods
  status: {conditions: [*admitted]}
  cluster: {pods: [{metadata: *podA, spec: *task, status: {phase: Succeeded}}, {metadata: *podB, spec: *task, status: {phase: Failed}}]}
  want: {phase: Rolling, outcome: DeadlineExceeded}
- name: evicted while still Admitted
  status:
    conditions: [*reserved, *admitted, {type: Evicted, status: "True", reason: Preempted, message: Preempted to make room}]
    requeueState: {count: 1, requeueAt: "2026-01-01T12:05:00Z"}
  want: {phase: Queued, reason: Evicted, says: [Preempted to make room, "next attempt at 2026-01-01T12:05:00Z"]}
- {name: deactivated, spec: {active: false}, status: {conditions: [*admitted]}, want: {phase: Paused, reason: WorkloadDeactivated}}
- name: deactivated after an eviction
  spec: {active: false}
  status: {conditions: [{type: Evicted, status: "True", reason: Preempted}]}
  want: {phase: Paused, reason: WorkloadDeactivated}
- name: a check is rejected
  status: {conditions: [*admitted], admissionChecks: [{name: capacity, state: Rejected, message: no H100 in this zone}]}
  want: {phase: Failed, reason: AdmissionCheckRejected, says: [no H100 in this zone]}
- name: rejected, with the check's message overwritten
  spec: {active: false}
  status: {conditions: [*rejected], admissionChecks: [{name: capacity, state: Pending, message: Reset to Pending after eviction}]}
  cluster:
    events:
    - {metadata: {name: a}, involvedObject: {uid: wl}, message: "AdmissionCheck for capacity was Rejected: no H100 in this zone"}
    - {metadata: {name: b}, involvedObject: {uid: other}, message: something else}
  want: {phase: Failed, reason: AdmissionCheckRejected, says: [no H100 in this zone]}
- {name: rejected long ago, spec: {active: false}, status: {conditions: [*rejected]}, want: {phase: Failed, reason: AdmissionCheckRejected, says: [capacity]}}
- {name: reactivated after a rejection, status: {conditions: [*rejected]}, want: {phase: Queued, reason: Evicted}}
- name: about to be deactivated
  status: {conditions: [{type: DeactivationTarget, status: "True", reason: RequeuingLimitExceeded}]}
  want: {phase: Failed, reason: RequeuingLimitExceeded}
- name: out of time
  spec: {active: false}
  status: {conditions: [{type: Evicted, status: "True", reason: DeactivatedDueToMaximumExecutionTimeExceeded}]}
  want: {phase: Failed, reason: MaximumExecutionTimeExceeded}
- {name: succeeded, status: {conditions: [{type: Finished, status: "True", reason: Succeeded}]}, want: {phase: Complete, facts: {batch: true}}}
- {name: failed, status: {conditions: [{type: Finished, status: "True", reason: Failed}]}, want: {phase: Failed, reason: WorkloadFailed}}
- {name: out of sync, status: {conditions: [{type: Finished, status: "True", reason: OutOfSync}]}, want: {phase: Failed, reason: WorkloadOutOfSync}}
- {name: replaced by one not yet seen, status: *replaced, want: {phase: Rolling}}
- name: replaced by one that succeeded
  status: *replaced
  cluster:
    workloads:
    - {metadata: {name: job-train-1, labels: {kueue.x-k8s.io/job-uid: job}}, status: *replaced}
    - {metadata: {name: job-train-2, labels: {kueue.x-k8s.io/job-uid: job}}, status: {conditions: [{type: Finished, status: "True", reason: Succeeded}]}}
  want: {phase: Complete}
---
object:
  apiVersion: kueue.x-k8s.io/v1beta1
  kind: Workload
  metadata: {name: job-train-1, generation: 1}
  spec: {queueName: gpus, priorityClassName: high}
  status: {conditions: [{type: QuotaReserved, status: "True"}], admissionChecks: [{name: capacity, state: Pending, message: ETA 14:00}]}
cases:
- {name: v1beta1 on a check, want: {phase: Queued, reason: AdmissionChecks, says: [ETA 14:00]}}
---
object:
  apiVersion: autoscaling.x-k8s.io/v1
  kind: ProvisioningRequest
  metadata: {name: train-capacity-1, generation: 1, ownerReferences: [{kind: Workload, name: job-train-1, controller: true}]}
  status: {}
parts:
- &provisioned {type: Provisioned, status: "True"}
- &expired {conditions: [*provisioned, {type: BookingExpired, status: "True"}]}
cases:
- {name: not yet accepted, want: {phase: Queued, reason: Provisioning}}
- name: accepted
  status: {conditions: [{type: Accepted, status: "True"}, {type: Provisioned, status: "False", message: ETA 14:00}]}
  want: {phase: Queued, reason: Provisioning, says: [ETA 14:00]}
- {name: provisioned, status: {conditions: [*provisioned]}, want: {phase: Complete}}
- {name: failed, status: {conditions: [{type: Failed, status: "True", message: out of stock}]}, want: {phase: Failed, reason: ProvisioningFailed, says: [out of stock]}}
- {name: revoked, status: {conditions: [*provisioned, {type: CapacityRevoked, status: "True"}]}, want: {phase: Failed, reason: CapacityRevoked}}
- {name: expired unused, status: *expired, want: {phase: Failed, reason: BookingExpired}}
- name: expired once a pod had used it
  metadata: {ownerReferences: null}
  status: *expired
  cluster: {pods: [{metadata: {name: a, annotations: {autoscaling.x-k8s.io/consume-provisioning-request: train-capacity-1}}, spec: {nodeName: gpu-1}}]}
  want: {phase: Complete, says: [used by pod a]}
- name: expired while its pod had no node
  status: *expired
  cluster: {pods: [{metadata: {name: a, annotations: {autoscaling.x-k8s.io/consume-provisioning-request: train-capacity-1}}}]}
  want: {phase: Failed, reason: BookingExpired}
- {name: expired and pods cannot be read, status: *expired, denied: [pods], want: {phase: Unknown, reason: Forbidden, says: [list pods]}}
- {name: expired and its Workload cannot be read, status: *expired, denied: [workloads], want: {phase: Unknown, reason: Forbidden}}
- name: revoked after its Workload had succeeded
  status: {conditions: [*provisioned, {type: CapacityRevoked, status: "True"}]}
  cluster: {workloads: [{metadata: {name: job-train-1}, status: {conditions: [{type: Finished, status: "True", reason: Succeeded}]}}]}
  want: {phase: Complete}
- name: expired once consumed
  status: *expired
  cluster: {workloads: [{metadata: {name: job-train-1}, status: {conditions: [{type: Admitted, status: "True"}]}}]}
  want: {phase: Complete}
---
object:
  apiVersion: batch/v1
  kind: Job
  metadata: {name: train, uid: job, generation: 1, labels: {kueue.x-k8s.io/queue-name: gpus}}
  spec: {suspend: true, template: {spec: {containers: [{name: app, image: "train:2"}]}}}
  status: {}
parts:
- &its {name: job-train-2, labels: {kueue.x-k8s.io/job-uid: job}, creationTimestamp: "2026-01-01T11:00:00Z"}
- &waiting {metadata: *its, status: {conditions: [{type: QuotaReserved, status: "False", message: insufficient quota}]}}
cases:
- {name: queued, cluster: {workloads: [*waiting]}, want: {phase: Queued, reason: WaitingForQuota, says: [insufficient quota]}}
- {name: queued with no queue named, metadata: {labels: null}, cluster: {workloads: [*waiting]}, want: {phase: Queued, reason: WaitingForQuota}}
- {name: suspended by a person, metadata: {labels: null}, want: {phase: Paused, reason: JobSuspended}}
- {name: suspended where there is no Kueue, metadata: {labels: null}, denied: [workloads], want: {phase: Paused, reason: JobSuspended}}
- {name: its Workload cannot be read, denied: [workloads], want: {phase: Queued, reason: WaitingForQuota}}
- {name: no Workload yet, want: {phase: Rolling, says: [create its Workload]}}
- name: the unfinished Workload counts
  cluster:
    workloads:
    - *waiting
    - {metadata: {<<: *its, name: job-train-3, creationTimestamp: "2026-01-01T11:30:00Z"}, status: {conditions: [{type: Finished, status: "True", reason: OutOfSync}]}}
  want: {phase: Queued, reason: WaitingForQuota}
- name: a prebuilt Workload
  metadata: {labels: {kueue.x-k8s.io/prebuilt-workload-name: mine}}
  cluster: {workloads: [{metadata: {name: mine}, spec: {active: false}}]}
  want: {phase: Paused, reason: WorkloadDeactivated}
- {name: admitted but not yet resumed, cluster: {workloads: [{metadata: *its, status: {conditions: [{type: Admitted, status: "True"}]}}]}, want: {phase: Rolling}}
- name: rejected
  cluster: {workloads: [{metadata: *its, status: {admissionChecks: [{name: capacity, state: Rejected, message: no H100}]}}]}
  want: {phase: Failed, reason: AdmissionCheckRejected, says: [no H100]}
- name: admission edits its template
  spec: {suspend: false, template: {spec: {nodeSelector: {flavor: spot}}}}
  status: {active: 1, ready: 1}
  denied: [pods]
  want: {phase: Running, reason: JobRunning}
---
object:
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web, uid: web, generation: 1}
  spec: {replicas: 2, selector: {matchLabels: {app: web}}, template: {spec: {containers: [{name: app, image: "web:2"}]}}}
  status:
    {observedGeneration: 1, replicas: 2, updatedReplicas: 2,
     conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded, message: ReplicaSet "web-b" has timed out progressing.}]}
parts:
- &ofWeb {labels: {app: web, pod-template-hash: b}, ownerReferences: [{name: web-b, controller: true}]}
- &gate {schedulingGates: [{name: kueue.x-k8s.io/admission}]}
- &gated {metadata: {<<: *ofWeb, name: gated, uid: pod}, spec: *gate}
- &waiting {metadata: {name: pod-gated, labels: {kueue.x-k8s.io/job-uid: pod}}, status: {conditions: [{type: QuotaReserved, status: "False", message: insufficient quota}]}}
cases:
- name: a pod is gated
  denied: [replicasets]
  cluster: {workloads: [*waiting], pods: [*gated, {metadata: {<<: *ofWeb, name: up}, status: {conditions: [{type: Ready, status: "True"}]}}]}
  want: {phase: Queued, reason: WaitingForQuota, says: [insufficient quota]}
- name: a pod is gated and an admitted one is not ready
  denied: [replicasets]
  cluster: {workloads: [*waiting], pods: [*gated, {metadata: {<<: *ofWeb, name: stuck}}]}
  want: {phase: Rolling, timeout: binding}
- name: a pod group
  denied: [replicasets]
  cluster:
    workloads: [{<<: *waiting, metadata: {name: group}}]
    pods: [{metadata: {<<: *ofWeb, name: gated, annotations: {kueue.x-k8s.io/pod-group-name: group}}, spec: *gate}]
  want: {phase: Queued, reason: WaitingForQuota, says: [insufficient quota]}
