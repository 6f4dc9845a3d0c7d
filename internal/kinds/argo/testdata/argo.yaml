object:
  apiVersion: argoproj.io/v1alpha1
  kind: Rollout
  metadata: {name: web, namespace: shop, uid: ro, generation: 2, annotations: {rollout.argoproj.io/revision: "2"}}
  spec:
    replicas: 4
    progressDeadlineSeconds: 90
    selector: {matchLabels: {app: web}}
    template: &template
      metadata: {labels: {app: web}}
      spec: {containers: [{name: app, image: "web:2", readinessProbe: {}}]}
    strategy:
      canary:
        steps:
        - setWeight: 25
        - pause: {duration: 5m}
        - pause: {}
        - analysis: {templates: [{templateName: errors}]}
        - experiment: {templates: [{name: baseline, specRef: stable}]}
        - plugin: {name: acme/wait}
  status:
    {observedGeneration: "2", currentPodHash: new, stableRS: old, currentStepIndex: 0,
     replicas: 4, updatedReplicas: 1, readyReplicas: 4, availableReplicas: 4}
parts:
- &done {stableRS: new, currentStepIndex: 6, updatedReplicas: 4, phase: Healthy}
- &owned [{uid: ro, controller: true}]
- &stableSet
  metadata: {name: web-old, labels: {app: web, rollouts-pod-template-hash: old}, annotations: {rollout.argoproj.io/revision: "1"}, ownerReferences: *owned}
  status: {availableReplicas: 4}
- &newSet
  metadata: {name: web-new, labels: {app: web, rollouts-pod-template-hash: new}, annotations: {rollout.argoproj.io/revision: "2"}, ownerReferences: *owned}
- &blueGreen {canary: null, blueGreen: {activeService: web}}
- &routed {canary: {trafficRouting: {smi: {}}}}
- &byReference {template: null, selector: null, workloadRef: {apiVersion: apps/v1, kind: Deployment, name: base}}
- &base {metadata: {name: base, generation: 5}, spec: {selector: {matchLabels: {app: web}}, template: *template}}
- &failedRun
  metadata: {name: web-new-2-3, labels: {rollouts-pod-template-hash: new}, ownerReferences: *owned}
  spec: {metrics: [{name: error-rate, successCondition: "result < 0.05", provider: {}}]}
  status:
    phase: Failed
    message: Metric "error-rate" assessed Failed due to failed (1) > failureLimit (0)
    metricResults: [{name: error-rate, phase: Failed, measurements: [{phase: Failed, value: "0.3"}]}]
cases:
- name: on a step
  cluster: {replicasets: [*stableSet, *newSet]}
  want:
    phase: Rolling
    facts: {step: "step 1/6, weight 25%", revision: 2, deadline: 1m30s, serving: true, counted: false, rollback: ""}
- name: a later step
  status: {currentStepIndex: 1}
  want: {phase: Rolling, beats: on a step}
- name: its canary turns available
  cluster: {replicasets: [{<<: *newSet, status: {availableReplicas: 1}}]}
  want: {phase: Rolling, beats: on a step}
- name: an earlier generation
  status: {<<: *done, observedGeneration: "1"}
  want: {phase: Stale}
- name: generations compare as numbers
  metadata: {generation: 10}
  status: {<<: *done, observedGeneration: "9"}
  want: {phase: Stale}
- name: no generation
  status: {<<: *done, observedGeneration: null}
  want: {phase: Stale}
- name: a number for a generation
  status: {observedGeneration: 2}
  want: {error: status.observedGeneration cannot be a JSON number}
- name: the generation has advanced over the last revision's status
  status: {<<: *done, currentPodHash: old, stableRS: old}
  cluster: {replicasets: [*stableSet, *newSet]}
  want: {phase: Stale}
- name: the same after scaling down, where ReplicaSets cannot be read
  spec: {replicas: 3}
  status: {<<: *done, currentPodHash: old, stableRS: old}
  denied: [replicasets]
  want: {phase: Stale}
- name: the same after resuming, where ReplicaSets cannot be read
  status:
    {<<: *done, currentPodHash: old, stableRS: old,
     conditions: [{type: Progressing, status: "True", reason: NewReplicaSetCreated, message: Created new replica set "web-new"}]}
  denied: [replicasets]
  want: {phase: Stale}
- name: a later generation, as after a restore from a backup
  status: {<<: *done, observedGeneration: "57"}
  want: {phase: Stale}
- name: done, by a status that no ReplicaSet can confirm
  status: *done
  denied: [replicasets]
  want: {phase: Complete, hold: 10s}
- name: done, but no pod bears it out
  status: *done
  want: {phase: Complete, outcome: DeadlineExceeded}
- name: an earlier canary has more pods than the stable revision
  denied: [pods]
  cluster:
    replicasets:
    - {<<: *stableSet, status: {availableReplicas: 1}}
    - metadata: {name: web-mid, labels: {app: web, rollouts-pod-template-hash: mid}, annotations: {rollout.argoproj.io/revision: "2"}, ownerReferences: *owned}
      status: {availableReplicas: 3}
  want: {phase: Rolling, facts: {rollback: 1, rollbackServed: true}}
- name: just promoted
  status: {currentStepIndex: 2, controllerPause: true, phase: Paused}
  want: {phase: Rolling, says: [promoted]}

- name: an invalid spec
  status: {<<: *done, conditions: [{type: InvalidSpec, status: "True", message: 'The Rollout "web-service" is invalid: spec.strategy: Invalid value'}]}
  want: {phase: Failed, reason: InvalidSpec, says: [spec.strategy]}
- name: a Service that may yet be applied
  status: {<<: *done, conditions: [{type: InvalidSpec, status: "True", message: 'The Rollout "web" is invalid: service "web" not found'}]}
  want: {phase: Rolling, fault: InvalidSpec}
- name: a Service that may yet be updated
  status: {<<: *done, conditions: [{type: InvalidSpec, status: "True", message: 'The Rollout "web" is invalid: Service "web" has unmatch label "tier"'}]}
  want: {phase: Rolling, fault: InvalidSpec}
- name: an invalid spec that the controller has gone on from
  status:
    conditions:
    - {type: InvalidSpec, status: "True", lastUpdateTime: "2026-01-01T11:00:00Z"}
    - {type: Progressing, status: "True", reason: NewReplicaSetCreated, lastUpdateTime: "2026-01-01T11:59:00Z"}
  want: {phase: Rolling, fault: InvalidSpec}
- name: aborted before the phase follows
  status: {abort: true, phase: Paused}
  want: {phase: Failed, reason: RolloutAborted, facts: {serving: true, step: ""}}
- name: aborted by a metric
  status:
    abort: true
    conditions:
    - {type: Progressing, status: "False", reason: RolloutAborted,
       message: 'Rollout aborted update to revision 2: Metric "error-rate" assessed Failed due to failed (1) > failureLimit (0)'}
  cluster: {analysisruns: [*failedRun]}
  want: {phase: Failed, reason: RolloutAborted, says: ['MetricFailed: metric "error-rate"', it measured 0.3, success is result < 0.05]}
- name: aborted by a person after a retry
  status: {abort: true, conditions: [{type: Progressing, status: "False", reason: RolloutAborted, message: Rollout aborted update to revision 2}]}
  cluster: {analysisruns: [*failedRun]}
  want: {phase: Failed, reason: RolloutAborted, omits: error-rate}
- name: retried before the phase follows
  status: {phase: Degraded, conditions: [{type: Progressing, status: "False", reason: RolloutAborted}]}
  want: {phase: Rolling}
- name: timed out
  status: {conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded, message: ReplicaSet "web-new" has timed out progressing.}]}
  want: {phase: Rolling, timeout: binding}
- name: an earlier revision timed out
  status: {conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded, message: ReplicaSet "web-bad" has timed out progressing.}]}
  want: {phase: Rolling}
- name: Healthy though its ReplicaSet cannot be created
  status: {<<: *done, conditions: [{type: Progressing, status: "False", reason: ReplicaSetCreateError, message: exceeded quota}]}
  want: {phase: Rolling, fault: ReplicaSetCreateError, facts: {revision: "", serving: true}}
- name: its pods cannot be created
  cluster: {replicasets: [{<<: *newSet, status: {conditions: [{type: ReplicaFailure, status: "True", reason: FailedCreate, message: denied}]}}]}
  want: {phase: Rolling, fault: FailedCreate}
- name: its pods cannot be created and ReplicaSets cannot be read
  status: {conditions: [{type: ReplicaFailure, status: "True", reason: FailedCreate, message: denied}]}
  denied: [replicasets]
  want: {phase: Rolling, fault: FailedCreate}

- name: paused by its spec
  spec: {paused: true}
  want: {phase: Paused, reason: RolloutPaused}
- name: paused when rolled out
  spec: {paused: true}
  status: {<<: *done, phase: Paused}
  want: {phase: Complete}
- name: a timed pause
  status: {currentStepIndex: 1, controllerPause: true, pauseConditions: [{reason: CanaryPauseStep, startTime: "2026-01-01T11:58:00Z"}]}
  want: {phase: Running, reason: TimedPause, says: [5m0s], facts: {step: "step 2/6, weight 25%"}}
- name: a pause timed in seconds
  spec: {strategy: {canary: {steps: [{pause: {duration: 300}}]}}}
  status: {controllerPause: true, pauseConditions: [{reason: CanaryPauseStep, startTime: "2026-01-01T11:58:00Z"}]}
  want: {phase: Running, reason: TimedPause, says: [5m0s]}
- name: a pause timed in seconds, in quotes
  spec: {strategy: {canary: {steps: [{pause: {duration: "300"}}]}}}
  status: {controllerPause: true, pauseConditions: [{reason: CanaryPauseStep, startTime: "2026-01-01T11:58:00Z"}]}
  want: {phase: Running, reason: TimedPause, says: [5m0s]}
- name: a timed pause long overdue
  status: {currentStepIndex: 1, controllerPause: true, pauseConditions: [{reason: CanaryPauseStep, startTime: "2026-01-01T11:00:00Z"}]}
  want: {phase: Rolling, says: [has not gone on]}
- name: an open-ended pause
  status: {currentStepIndex: 2, controllerPause: true, pauseConditions: [{reason: CanaryPauseStep, startTime: "2026-01-01T11:00:00Z"}]}
  want: {phase: Paused, reason: CanaryPauseStep, says: [kubectl argo rollouts promote web]}
- name: an analysis step
  status: {currentStepIndex: 3, canary: {currentStepAnalysisRunStatus: {name: web-new-2-3, status: Running}}}
  want: {phase: Running, reason: AnalysisRunning}
- name: a background analysis
  status: {canary: {currentBackgroundAnalysisRunStatus: {name: web-new-2, status: Running}}}
  want: {phase: Rolling}
- name: an inconclusive analysis
  status: {currentStepIndex: 3, controllerPause: true, pauseConditions: [{reason: InconclusiveAnalysisRun, startTime: "2026-01-01T11:00:00Z"}]}
  cluster: {analysisruns: [{<<: *failedRun, status: {phase: Inconclusive, metricResults: [{name: error-rate, phase: Inconclusive}]}}]}
  want: {phase: Paused, reason: InconclusiveAnalysisRun, says: ['MetricInconclusive: metric "error-rate"']}
- name: an experiment step
  status: {currentStepIndex: 4, canary: {currentExperiment: web-new-2-4}}
  want: {phase: Running, reason: ExperimentRunning}
- name: an inconclusive experiment
  status: {currentStepIndex: 4, controllerPause: true, pauseConditions: [{reason: InconclusiveExperiment, startTime: "2026-01-01T11:00:00Z"}]}
  want: {phase: Paused, reason: InconclusiveExperiment}
- name: a plugin step
  status: {currentStepIndex: 5, canary: {stepPluginStatuses: [{index: 5, name: acme/wait, operation: Run, phase: Running}]}}
  want: {phase: Running, reason: PluginRunning}

- name: restarting
  spec: {restartAt: "2026-01-01T11:59:00Z"}
  status: {<<: *done, phase: null}
  want: {phase: Rolling, says: [restarting]}
- name: a pod has been restarted
  spec: {restartAt: "2026-01-01T11:59:00Z"}
  status: {<<: *done, phase: null}
  cluster:
    pods:
    - metadata: {name: a, creationTimestamp: "2026-01-01T11:59:30Z", labels: {app: web, rollouts-pod-template-hash: new}, ownerReferences: [{name: web-new, controller: true}]}
      status: {phase: Failed}
  want: {phase: Rolling, beats: restarting}
- name: a restart to come
  spec: {restartAt: "2026-01-01T13:00:00Z"}
  status: {<<: *done, phase: null}
  want: {phase: Running, reason: RestartScheduled}
- name: restarted
  spec: {restartAt: "2026-01-01T11:59:00Z"}
  status: {<<: *done, restartedAt: "2026-01-01T11:59:00Z"}
  want: {phase: Complete}
- name: scaled up
  spec: {replicas: 5}
  status: {<<: *done, phase: null}
  want: {phase: Rolling, facts: {counted: true}}
- name: an updated pod is unavailable
  status: {<<: *done, phase: null, availableReplicas: 3}
  want: {phase: Rolling}
- name: an old pod is left
  status: {<<: *done, phase: null, replicas: 5, availableReplicas: 5}
  want: {phase: Rolling}
- name: all updated but not yet stable
  status: {<<: *done, phase: null, stableRS: old}
  want: {phase: Rolling}
- name: healthy
  status: *done
  want: {phase: Complete, facts: {step: "step 6/6, weight 100%"}}
- name: another image
  spec: {template: {spec: {containers: [{name: app, image: "web:3"}]}}}
  want: {phase: Rolling, superseded: true}

- name: routed traffic has its own weight
  spec: {strategy: {canary: {trafficRouting: {smi: {}, maxTrafficWeight: 1000}}}}
  status: {canary: {weights: {canary: {weight: 100}, stable: {weight: 900}}}}
  want: {phase: Rolling, facts: {step: "step 1/6, weight 10%"}}
- name: routed traffic leaves old pods
  spec: {strategy: *routed}
  status: {<<: *done, replicas: 8, availableReplicas: 8}
  want: {phase: Complete}
- name: old pods do not stand in for routed ones
  spec: {strategy: *routed}
  status: {<<: *done, replicas: 8, availableReplicas: 7}
  cluster: {replicasets: [{<<: *newSet, status: {availableReplicas: 3}}]}
  want: {phase: Rolling}

- name: blue-green before the switch
  spec: {strategy: *blueGreen}
  status: {replicas: 8, updatedReplicas: 4, blueGreen: {activeSelector: old}}
  want: {phase: Rolling, facts: {step: preview}}
- name: blue-green switched but not yet stable
  spec: {strategy: *blueGreen}
  status: {replicas: 8, updatedReplicas: 4, blueGreen: {activeSelector: new}}
  want: {phase: Rolling, beats: blue-green before the switch, facts: {step: active}}
- name: blue-green with no active Service yet
  spec: {strategy: *blueGreen}
  status: {<<: *done, phase: null}
  want: {phase: Rolling}
- name: blue-green done, with old pods
  spec: {strategy: *blueGreen}
  status: {<<: *done, replicas: 8, blueGreen: {activeSelector: new}}
  want: {phase: Complete}
- name: blue-green promotes by itself
  spec: {strategy: {<<: *blueGreen, blueGreen: {activeService: web, autoPromotionSeconds: 600}}}
  status: {controllerPause: true, pauseConditions: [{reason: BlueGreenPause, startTime: "2026-01-01T11:58:00Z"}]}
  want: {phase: Running, reason: TimedPause}
- name: blue-green waits for a person
  spec: {strategy: {<<: *blueGreen, blueGreen: {activeService: web, autoPromotionEnabled: false, autoPromotionSeconds: 600}}}
  status: {controllerPause: true, pauseConditions: [{reason: BlueGreenPause, startTime: "2026-01-01T11:58:00Z"}]}
  want: {phase: Paused, reason: BlueGreenPause}
- name: a preview that only the status describes
  spec: &manual {strategy: {<<: *blueGreen, blueGreen: {activeService: web, autoPromotionEnabled: false}}}
  status: &previewed {replicas: 8, updatedReplicas: 4, controllerPause: true, pauseConditions: [{reason: BlueGreenPause}]}
  denied: [pods, replicasets]
  want: {phase: Paused, reason: BlueGreenPause}
- name: a preview whose ReplicaSet is available
  spec: *manual
  status: *previewed
  denied: [pods]
  cluster: {replicasets: [*stableSet, {<<: *newSet, status: {availableReplicas: 4}}]}
  want: {phase: Paused, reason: BlueGreenPause}
- name: a preview whose ReplicaSet is unavailable
  spec: *manual
  status: *previewed
  denied: [pods]
  cluster: {replicasets: [*stableSet, *newSet]}
  want: {phase: Paused, reason: BlueGreenPause}
- name: a paused canary that the status shows to be unavailable
  status: {currentStepIndex: 2, availableReplicas: 3, controllerPause: true, pauseConditions: [{reason: CanaryPauseStep}]}
  denied: [pods, replicasets]
  want: {phase: Paused, reason: CanaryPauseStep}
- name: blue-green analysis
  spec: {strategy: *blueGreen}
  status: {blueGreen: {activeSelector: new, postPromotionAnalysisRunStatus: {name: post, status: Running}}}
  want: {phase: Running, reason: AnalysisRunning}

- name: by reference
  spec: *byReference
  status: {<<: *done, workloadObservedGeneration: "5"}
  cluster:
    deployments: [*base]
    pods:
    - metadata: {name: own, labels: {app: web, rollouts-pod-template-hash: new}, ownerReferences: [{name: web-new, controller: true}]}
    - metadata: {name: experiment, labels: {app: web, rollouts-pod-template-hash: new}, ownerReferences: [{name: web-new-2-4-canary, controller: true}]}
  want: {phase: Complete, facts: {images: ["web:2"], members: [own]}}
- name: the referenced object is ahead of the annotation
  metadata: {annotations: {rollout.argoproj.io/workload-generation: "4"}}
  spec: *byReference
  status: {<<: *done, workloadObservedGeneration: "4"}
  cluster: {deployments: [*base]}
  want: {phase: Stale}
- name: the referenced object cannot be read
  metadata: {annotations: {rollout.argoproj.io/workload-generation: "5"}}
  spec: *byReference
  status: {<<: *done, workloadObservedGeneration: "5"}
  denied: [deployments]
  want: {phase: Unknown, reason: Forbidden, superseded: true, says: [get deployments], outcome: Error}
- name: invalid, but the referenced object has been edited since
  spec: *byReference
  status: {workloadObservedGeneration: "4", conditions: [{type: InvalidSpec, status: "True"}]}
  cluster: {deployments: [*base]}
  want: {phase: Rolling, fault: InvalidSpec}
- name: the referenced object does not exist
  spec: *byReference
  want: {phase: Unknown, reason: CannotJudge, hold: 30s, superseded: true, says: ["Deployment base, which does not exist"]}
---
object:
  apiVersion: argoproj.io/v1alpha1
  kind: AnalysisRun
  metadata: {name: smoke, uid: run, generation: 3}
  spec: {metrics: [{name: errors, count: 3, interval: 20m, failureCondition: result > 1, provider: {}}]}
  status: {phase: Running}
cases:
- {name: not seen, status: {phase: null}, want: {phase: Stale}}
- {name: pending, status: {phase: Pending}, want: {phase: Rolling}}
- name: running
  status: {metricResults: [{name: errors, phase: Running, count: 1, successful: 1}]}
  want: {phase: Running, reason: AnalysisRunning, says: ["errors: 1 of 1 measurements passed"]}
- name: successful with no measurement
  status: {phase: Successful}
  want: {phase: Inconclusive, reason: AnalysisInconclusive}
- name: successful, though every measurement failed
  spec: {metrics: [{name: errors, count: 1, failureLimit: 1, failureCondition: result > 1, provider: {}}]}
  status: {phase: Successful, metricResults: [{name: errors, phase: Successful, count: 1, failed: 1, measurements: [{phase: Failed, value: "7"}]}]}
  want: {phase: Failed, reason: AnalysisFailed}
- name: successful, but for a dry run
  spec: {metrics: [{name: errors, provider: {}}, {name: trial, provider: {}}]}
  status:
    phase: Successful
    metricResults:
    - &passed {name: errors, phase: Successful, count: 1, successful: 1, measurements: [{phase: Successful, value: "0"}]}
    - {name: trial, phase: Failed, dryRun: true, count: 1, failed: 1, measurements: [{phase: Failed, value: "7"}]}
  want: {phase: Complete, omits: MetricFailed}
- name: failed
  status: {phase: Failed, metricResults: [{name: errors, phase: Failed, measurements: [{phase: Failed, value: "7"}, {phase: Successful, value: "0"}]}]}
  want: {phase: Failed, reason: AnalysisFailed, says: ['metric "errors"', it measured 7, failure is result > 1]}
- name: error
  status: {phase: Error, metricResults: [{name: errors, phase: Error, measurements: [{phase: Error, message: connection refused}]}]}
  want: {phase: Failed, reason: AnalysisError, says: [connection refused]}
- {name: inconclusive, status: {phase: Inconclusive}, want: {phase: Inconclusive, reason: AnalysisInconclusive}}
- name: terminated part of the way
  spec: {terminate: true}
  status: {phase: Successful, metricResults: [*passed]}
  want: {phase: Inconclusive, reason: AnalysisTerminated}
- name: terminated, as a metric with no count must be
  spec: {terminate: true, metrics: [{name: errors, interval: 1m, provider: {}}]}
  status: {phase: Successful, metricResults: [*passed]}
  want: {phase: Complete}
- {name: an unknown phase, status: {phase: Done}, want: {error: status.phase cannot be "Done"}}
