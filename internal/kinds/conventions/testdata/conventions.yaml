object:
  apiVersion: example.com/v1
  kind: Widget
  metadata: {name: w, uid: widget, generation: 2, creationTimestamp: "2026-01-01T11:00:00Z"}
  spec: {size: 1, template: {spec: {containers: [{name: app, image: "web:2"}]}}}
  status: {observedGeneration: 2, conditions: [&ready {type: Ready, status: "True"}]}
parts:
- &unready {type: Ready, status: "False", reason: NoDisk, message: the disk is full}
- &reconciling {type: Reconciling, status: "True", message: applying}
- &stalled {type: Stalled, status: "True", reason: BadURL, message: no such scheme}
cases:
- {name: ready, status: {conditions: [*ready]}, want: {phase: Complete, facts: {revision: 2, images: ["web:2"], serving: true}}}
- {name: an earlier generation, status: {observedGeneration: 1, conditions: [*ready]}, want: {phase: Stale}}
- {name: an earlier generation and no conditions, status: {observedGeneration: -1, conditions: null}, want: {phase: Stale}}
- {name: a generation in quotes, status: {observedGeneration: "1", conditions: [*ready]}, want: {phase: Stale}}
- {name: a condition of an earlier generation, status: {conditions: [{<<: *ready, observedGeneration: 1}]}, want: {phase: Stale}}
- {name: only the condition names the generation, status: {observedGeneration: null, conditions: [{<<: *ready, observedGeneration: 2}]}, want: {phase: Complete}}
- {name: nothing names a generation, status: &undated {observedGeneration: null, conditions: [*ready]}, want: {phase: Complete, hold: 30s}}
- name: undated, and not written since the edit
  metadata: {managedFields: [&edit {time: "2026-01-01T11:59:45Z"}, {subresource: status, time: "2026-01-01T11:00:00Z"}]}
  status: *undated
  want: {phase: Complete, hold: 30s}
- name: undated, and written in the second of the edit
  metadata: {managedFields: [*edit, {<<: *edit, subresource: status}]}
  status: *undated
  want: {phase: Complete, hold: 30s}
- name: undated, and written since the edit
  metadata: {managedFields: [*edit, {subresource: status, time: "2026-01-01T11:59:46Z"}]}
  status: *undated
  want: {phase: Complete}
- name: undated, and edited long ago
  metadata: {managedFields: [{time: "2026-01-01T11:59:30Z"}]}
  status: *undated
  want: {phase: Complete}
- name: only another condition names a generation, and an earlier one
  status: {observedGeneration: null, conditions: [*ready, &synced {type: Synced, status: "True", observedGeneration: 1}]}
  want: {phase: Stale, outcome: DeadlineExceeded}
- name: one of the other conditions names this generation
  status: {observedGeneration: null, conditions: [*ready, *synced, {type: Healthy, status: "True", observedGeneration: 2}]}
  want: {phase: Complete, hold: 30s}
- name: only an old complaint names a generation
  status: {observedGeneration: null, conditions: [*ready, {type: Degraded, status: "False", observedGeneration: 1}]}
  want: {phase: Complete, hold: 30s}
- name: ready but not synced
  status: {conditions: [*ready, {type: Synced, status: "False", reason: ReconcileError, message: access denied}]}
  want: {phase: Rolling, says: ["ReconcileError: Synced is False: access denied"], outcome: DeadlineExceeded}
- {name: ready but degraded, status: {conditions: [*ready, {type: Degraded, status: "True"}]}, want: {phase: Rolling, says: [Degraded is True], ties: ready}}
- {name: ready but unavailable, status: {conditions: [*ready, {type: Available, status: "False"}]}, want: {phase: Rolling}}
- name: ready but timed out
  status: {conditions: [*ready, {type: Progressing, status: "False", reason: ProgressDeadlineExceeded}]}
  want: {phase: Rolling}
- {name: degraded in an earlier generation, status: {conditions: [*ready, {type: Degraded, status: "True", observedGeneration: 1}]}, want: {phase: Complete}}
- {name: ready beside a harmless False, status: {conditions: [*ready, {type: Active, status: "False"}, {type: Degraded, status: "False"}]}, want: {phase: Complete}}
- {name: available, status: {conditions: [&available {type: Available, status: "True"}]}, want: {phase: Complete, outcome: Succeeded}}
- {name: unavailable, status: {conditions: [{<<: *available, status: "False"}]}, want: {phase: Rolling, says: [NotAvailable]}}
- {name: available in mid-update, status: {conditions: [*available, {type: Progressing, status: "True", reason: Updating}]}, want: {phase: Rolling}}
- name: available as a Deployment is at the end
  status: {conditions: [*available, {type: Progressing, status: "True", reason: NewReplicaSetAvailable}]}
  want: {phase: Complete}
- {name: scaled to zero, spec: {replicas: 0}, want: {phase: Complete, says: [no replicas], facts: {serving: false}}}
- {name: not ready, status: {conditions: [*unready]}, want: {phase: Rolling, says: ["NoDisk: the disk is full"]}}
- {name: another condition turns true, status: {conditions: [*unready, {type: Synced, status: "True"}]}, want: {phase: Rolling, beats: not ready}}
- {name: another message, status: {conditions: [{<<: *unready, message: still full}, *reconciling]}, want: {phase: Rolling, ties: not ready}}
- name: a failure that leaves the generation behind
  status: {observedGeneration: 1, conditions: [{<<: *unready, observedGeneration: 2}]}
  want: {phase: Rolling, says: [the disk is full]}
- {name: ready ahead of the generation, status: {observedGeneration: 1, conditions: [{<<: *ready, observedGeneration: 2}]}, want: {phase: Rolling}}
- {name: ready but reconciling, status: {conditions: [*ready, *reconciling]}, want: {phase: Rolling, says: [applying]}}
- {name: done reconciling, status: {conditions: [{<<: *reconciling, status: "False"}]}, want: {phase: Complete}}
- {name: stalled, status: {conditions: [*ready, *stalled]}, want: {phase: Failed, reason: BadURL, says: [no such scheme]}}
- {name: stalled in no named generation, status: {observedGeneration: null, conditions: [*stalled]}, want: {phase: Failed, reason: BadURL, hold: 30s}}
- {name: stalled in an earlier generation, status: {conditions: [*reconciling, {<<: *stalled, observedGeneration: 1}]}, want: {phase: Rolling}}
- {name: only a generation, status: {conditions: null}, want: {phase: Unknown, reason: CannotJudge, says: [--rules]}}
- {name: only a phase, status: {observedGeneration: null, conditions: null, phase: Ready}, want: {phase: Unknown, reason: CannotJudge, says: [no Ready]}}
- {name: a condition that is a boolean, status: {conditions: [{type: Ready, status: true}]}, want: {error: status.conditions.status cannot be a JSON bool}}
- {name: resized, spec: {size: 2, template: {spec: {nodeSelector: {a: b}}}}, status: {conditions: [*ready]}, want: {phase: Complete}}
- name: held by Kueue
  metadata: {labels: {kueue.x-k8s.io/queue-name: gpus}}
  spec: {runPolicy: {suspend: true}}
  status: {observedGeneration: 1}
  cluster: {workloads: [{metadata: {name: widget-w, labels: {kueue.x-k8s.io/job-uid: widget}}}]}
  want: {phase: Queued, reason: WaitingForQuota}
