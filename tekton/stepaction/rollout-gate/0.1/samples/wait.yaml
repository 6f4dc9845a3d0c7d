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
        # A StepAction cannot request resources, so its step does.
        computeResources:
          requests: {cpu: 100m, memory: 160Mi}
        params:
          - {name: targets, value: deploy/web}
