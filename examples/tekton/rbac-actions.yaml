# The account of a gate that rolls back. It has the Role below besides the read-only one of tekton/rbac.yaml,
# so the account rollout-gate still changes no workload. docs/rbac.md lists what other kinds need.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: rollout-gate-actions
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rollout-gate-actions
rules:
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [web]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: rollout-gate-actions
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: rollout-gate-actions
subjects:
  - kind: ServiceAccount
    name: rollout-gate-actions
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: rollout-gate-actions-read
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: rollout-gate
subjects:
  - kind: ServiceAccount
    name: rollout-gate-actions
