# A StormService whose one RoleSet is edited in place at 11:59:58, and whose status is Ready throughout.
object:
  apiVersion: orchestration.aibrix.ai/v1alpha1
  kind: StormService
  metadata: {name: llm, uid: storm, generation: 2}
  spec:
    replicas: 1
    updateStrategy: {type: InPlaceUpdate}
    template: &new
      spec:
        roles:
        - &router {name: router, replicas: 1, template: {spec: {containers: [{name: app, image: "router:1", readinessProbe: {}}]}}}
        - &decode {name: decode, replicas: 1, template: {spec: &newSpec {containers: [{name: app, image: "vllm:2", readinessProbe: {}}]}}}
  status:
    {observedGeneration: 2, currentRevision: llm-b, updateRevision: llm-b, replicas: 1, readyReplicas: 1, updatedReplicas: 1,
     updatedReadyReplicas: 1, conditions: [{type: Ready, status: "True"}]}
parts:
- &revision {labels: {name: llm}, ownerReferences: [{uid: storm, controller: true}]}
- &first
  metadata: {<<: *revision, name: llm-a, creationTimestamp: "2026-01-01T09:00:00Z"}
  data: {spec: {template: {spec: {roles: [*router, {name: decode, template: {spec: {containers: [{name: app, image: "vllm:1"}]}}}]}}}}
- &second {metadata: {<<: *revision, name: llm-b, creationTimestamp: "2026-01-01T11:59:58Z"}, data: {spec: {template: *new}}}
- &history [*first, *second]
- &ready [{type: Ready, status: "True"}]
- &oldRun {name: app, image: "vllm:1", imageID: one, restartCount: 3, state: {running: {startedAt: "2026-01-01T11:59:00Z"}}}
- &newRun
  name: app
  image: "vllm:2"
  imageID: two
  restartCount: 4
  state: {running: {startedAt: "2026-01-01T12:00:00Z"}}
  lastState: {terminated: {startedAt: "2026-01-01T11:59:00Z", finishedAt: "2026-01-01T12:00:00Z"}}
- &routerPod
  metadata: {name: router, uid: router, labels: {storm-service-name: llm, role-name: router, stormservice.orchestration.aibrix.ai/role-revision-name: llm-a}}
  spec: {containers: [{name: app, image: "rewritten-by-a-webhook:1"}]}
  status: {conditions: *ready}
- &oldLabels {storm-service-name: llm, role-name: decode, stormservice.orchestration.aibrix.ai/role-revision-name: llm-a}
- &metadata {name: decode, uid: decode, creationTimestamp: "2026-01-01T09:00:00Z", labels: *oldLabels}
- &updating {<<: *metadata, annotations: {stormservice.orchestration.aibrix.ai/in-place-update-target-hash: abc}}
- &updatedPod
  metadata: {<<: *metadata, labels: {<<: *oldLabels, stormservice.orchestration.aibrix.ai/role-revision-name: llm-b}}
  spec: *newSpec
  status: {conditions: *ready, containerStatuses: [*newRun]}
cases:
- name: an old pod that looks like the template
  cluster: {controllerrevisions: *history, pods: [*routerPod, {metadata: *metadata, spec: *newSpec, status: {conditions: *ready}}]}
  want: {phase: Rolling, reason: PodsNotReady, says: [role decode has 0 of 1 pod], outcome: DeadlineExceeded}
- name: an old pod of a group, which has no revision label
  cluster:
    controllerrevisions: *history
    pods: [*routerPod, {metadata: {<<: *metadata, labels: {storm-service-name: llm, role-name: decode}}, spec: *newSpec, status: {conditions: *ready}}]
  want: {phase: Rolling, reason: PodsNotReady, outcome: DeadlineExceeded}
- name: still ready on the old image
  cluster: {controllerrevisions: *history, pods: [*routerPod, {metadata: *updating, spec: *newSpec, status: {conditions: *ready, containerStatuses: [*oldRun]}}]}
  want: {phase: Rolling, reason: PodsNotReady, outcome: DeadlineExceeded, facts: {members: [decode, router]}}
- name: started
  cluster: {controllerrevisions: *history, pods: [*routerPod, {metadata: *updating, spec: *newSpec, status: {containerStatuses: [*newRun]}}]}
  want: {phase: Rolling, reason: PodsNotReady, beats: still ready on the old image}
- name: updated
  cluster: {controllerrevisions: *history, pods: [*routerPod, *updatedPod]}
  want: {phase: Complete, outcome: Succeeded}
- name: a role is scaled up
  spec: {template: {spec: {roles: [*router, {<<: *decode, replicas: 2}]}}}
  cluster: {controllerrevisions: *history, pods: [*routerPod, *updatedPod]}
  want: {phase: Rolling, reason: PodsNotReady}
- name: a role is removed, and its pod stays
  spec: {template: {spec: {roles: [*decode]}}}
  cluster: {controllerrevisions: *history, pods: [*routerPod, *updatedPod]}
  want: {phase: Complete, superseded: true, says: [role router is no longer], outcome: Succeeded}
- name: the changed role is scaled to zero
  spec: {template: {spec: {roles: [*router, {<<: *decode, replicas: 0}]}}}
  status: {currentRevision: llm-c, updateRevision: llm-c}
  cluster:
    controllerrevisions: [*first, *second, {<<: *second, metadata: {<<: *revision, name: llm-c, creationTimestamp: "2026-01-01T12:00:05Z"}}]
    pods: [*routerPod]
  want: {phase: Complete}
- name: every role is scaled to zero
  spec: {template: {spec: {roles: [{<<: *router, replicas: 0}, {<<: *decode, replicas: 0}]}}}
  cluster: {controllerrevisions: *history}
  want: {phase: Complete}
- name: the RoleSet is scaled to zero
  spec: {replicas: 0}
  status: {replicas: 0, readyReplicas: 0, updatedReplicas: 0, updatedReadyReplicas: 0}
  cluster: {controllerrevisions: *history}
  want: {phase: Complete}
