# kubectl create configmap checks --from-file=error-rate.yaml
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
    - {name: analysis, value: error-rate.yaml}
    - {name: analysis-args, value: "address=http://prometheus.monitoring:9090"}
  workspaces:
    - name: source
      configMap: {name: checks}
