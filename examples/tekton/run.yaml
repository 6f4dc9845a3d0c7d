apiVersion: tekton.dev/v1
kind: PipelineRun
metadata:
  generateName: deploy-
spec:
  pipelineRef:
    name: deploy
  params:
    - name: deployment
      value: web
    - name: image
      value: registry.example.com/web:2
  # Without this the run as a whole ends after an hour, which can be before the gate has waited and rolled back.
  timeouts:
    pipeline: 90m
  taskRunTemplate:
    serviceAccountName: deployer
  taskRunSpecs:
    - pipelineTaskName: gate
      serviceAccountName: rollout-gate-actions
