# kubectl create configmap release --from-file=fleet.yaml --from-file=web.yaml
# kubectl create secret generic clusters --from-file=kubeconfig
apiVersion: tekton.dev/v1
kind: TaskRun
metadata:
  generateName: fleet-
spec:
  timeout: 3h
  taskRef:
    name: rollout-gate
  params:
    # The deploy command runs inside this image, so it must hold kubectl, as the tools image does.
    - {name: image, value: "registry.example.com/rollout-gate:v0.1.0-tools"}
    - {name: plan, value: fleet.yaml}
    - {name: filename, value: web.yaml}
    - {name: timeout, value: 2h40m}
    - name: deploy-command
      value: |
        kubectl
        apply
        --filename=web.yaml
  workspaces:
    - name: source
      configMap: {name: release}
    - name: kubeconfig
      secret: {secretName: clusters}
