apiVersion: tekton.dev/v1
kind: TaskRun
metadata:
  generateName: gate-
spec:
  serviceAccountName: rollout-gate
  taskRef:
    name: rollout-gate
  params:
    - {name: targets, value: deploy/web}
