# One pod through its fourth update in place, as OpenKruise and a kubelet report it. The update begins at 12:00:00.
object:
  apiVersion: apps.kruise.io/v1beta1
  kind: CloneSet
  metadata: {name: web, uid: clone, generation: 5}
  spec:
    replicas: 1
    selector: {matchLabels: {app: web}}
    template: {spec: {containers: [{name: app, image: "web:5", readinessProbe: {}}]}}
  status: {observedGeneration: 5, currentRevision: web-e, updateRevision: web-e, replicas: 1, updatedReplicas: 1}
parts:
- &available {readyReplicas: 1, availableReplicas: 1, updatedReadyReplicas: 1, updatedAvailableReplicas: 1}
- &metadata
  name: web-x
  uid: pod
  creationTimestamp: "2026-01-01T09:00:00Z"
  labels: {app: web, controller-revision-hash: web-e}
  ownerReferences: [{uid: clone, controller: true}]
  annotations:
    apps.kruise.io/inplace-update-state: '{"updateTimestamp": "2026-01-01T12:00:00Z", "containerBatchesRecord": [{"containers": ["app"]}]}'
- &pod {metadata: *metadata, spec: {nodeName: one, containers: [{name: app, image: "web:5", readinessProbe: {}}]}}
- &underWay [{type: InPlaceUpdateReady, status: "False"}]
- &ready [{type: InPlaceUpdateReady, status: "True"}, {type: Ready, status: "True"}]
- &oldRun {terminated: {exitCode: 0, startedAt: "2026-01-01T11:58:50Z", finishedAt: "2026-01-01T12:00:01Z"}}
- &old {name: app, image: "docker.io/library/web:4", imageID: four, restartCount: 3}
- &new
  {name: app, image: "docker.io/library/web:5", imageID: five, restartCount: 4, lastState: *oldRun,
   state: {running: {startedAt: "2026-01-01T12:04:00Z"}}}
- &crash {terminated: {exitCode: 1, startedAt: "2026-01-01T12:04:00Z", finishedAt: "2026-01-01T12:04:20Z"}}
cases:
- name: in its grace period
  cluster:
    pods: [{<<: *pod, metadata: {<<: *metadata, annotations: {apps.kruise.io/inplace-update-grace: "{}"}}}]
  want: {phase: Rolling, facts: {members: []}}
- name: pulling
  cluster: {pods: [{<<: *pod, status: {conditions: *underWay, containerStatuses: [{<<: *old, state: *oldRun}]}}]}
  want: {phase: Rolling, beats: in its grace period}
- name: started
  cluster: {pods: [{<<: *pod, status: {containerStatuses: [*new]}}]}
  want: {phase: Rolling, beats: pulling}
- name: ready
  status: *available
  cluster: {pods: [{<<: *pod, status: {conditions: *ready, containerStatuses: [*new]}}]}
  want: {phase: Complete}
- name: ready after a crash
  status: *available
  cluster:
    pods:
    - <<: *pod
      status:
        conditions: *ready
        containerStatuses: [{<<: *new, restartCount: 5, lastState: *crash, state: {running: {startedAt: "2026-01-01T12:04:20Z"}}}]
  want: {phase: Complete}
- name: crashed twice
  cluster: {pods: [{<<: *pod, status: {containerStatuses: [{<<: *new, restartCount: 6, lastState: *crash, state: {waiting: {}}}]}}]}
  want: {phase: Rolling}
- name: crashed three times
  cluster: {pods: [{<<: *pod, status: {containerStatuses: [{<<: *new, restartCount: 7, lastState: *crash, state: {waiting: {}}}]}}]}
  want: {phase: Rolling}
- name: ready between crashes after an update of its labels alone
  status: *available
  cluster:
    pods:
    - <<: *pod
      metadata: {<<: *metadata, annotations: {apps.kruise.io/inplace-update-state: '{"updateTimestamp": "2026-01-01T12:00:00Z"}'}}
      status: {conditions: *ready, containerStatuses: [*new]}
  want: {phase: Complete}
- name: scaled to zero
  spec: {replicas: 0}
  status: {replicas: 0, updatedReplicas: 0}
  want: {phase: Complete}
- name: restarted by Reloader
  spec: {template: {metadata: {annotations: {reloader.stakater.com/last-reloaded-from: settings}}}}
  status: *available
  cluster: {pods: [{<<: *pod, status: {conditions: *ready, containerStatuses: [*new]}}]}
  want: {phase: Complete}
