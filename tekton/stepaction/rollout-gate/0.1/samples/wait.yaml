apiVersion: tekton.dev/v1
kind: TaskRun
metadata:
  generateName: gate-
spec:
  serviceAccountName: rollout-gate
  taskSpec:
    results:
      - name: outcome
        value: $(steps.gate.results.outcome)
    steps:
      - name: gate
        ref:
          name: rollout-gate
        params:
          - {name: targets, value: deploy/web}
