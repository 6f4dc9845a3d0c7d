apiVersion: tekton.dev/v1
kind: PipelineRun
metadata:
  generateName: deploy-
spec:
  pipelineRef:
    name: deploy
  params:
    - {name: deployment, value: web}
    - {name: image, value: "registry.example.com/web:2"}
  workspaces:
    - name: reports
      persistentVolumeClaim: {claimName: reports}
  # By default the whole run ends after an hour, with no time left for a rollback or for the finally tasks.
  timeouts: {pipeline: 90m, tasks: 80m}
  taskRunTemplate:
    serviceAccountName: deployer
    # Leave this out on OpenShift, which assigns both.
    podTemplate:
      securityContext: {runAsUser: 65532, fsGroup: 65532}
  taskRunSpecs:
    - pipelineTaskName: gate
      serviceAccountName: rollout-gate-actions
