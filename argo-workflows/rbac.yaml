# Permission to read workloads and releases, in the namespace this is applied to. It reads no Secret.
# docs/rbac.md covers the rest.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: rollout-gate
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rollout-gate
rules:
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [get, list, watch]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [replicasets, controllerrevisions]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [""]
    resources: [pods, services, persistentvolumeclaims]
    verbs: [get, list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get, list, watch]
  - apiGroups: [argoproj.io]
    resources: [applications, applicationsets, rollouts, analysisruns]
    verbs: [get, list, watch]
  - apiGroups: [kustomize.toolkit.fluxcd.io]
    resources: [kustomizations]
    verbs: [get, list, watch]
  - apiGroups: [helm.toolkit.fluxcd.io]
    resources: [helmreleases]
    verbs: [get, list, watch]
  - apiGroups: [source.toolkit.fluxcd.io]
    resources: [gitrepositories, ocirepositories, buckets, helmcharts]
    verbs: [get, list, watch]
  - apiGroups: [flagger.app]
    resources: [canaries]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: rollout-gate
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: rollout-gate
subjects:
  - kind: ServiceAccount
    name: rollout-gate
---
# Argo's executor reports a step's outputs with the pod's service account.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rollout-gate-executor
rules:
  - apiGroups: [argoproj.io]
    resources: [workflowtaskresults]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: rollout-gate-executor
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: rollout-gate-executor
subjects:
  - kind: ServiceAccount
    name: rollout-gate
