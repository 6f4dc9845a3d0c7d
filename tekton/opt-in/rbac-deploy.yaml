# The account of a gate that deploys with Helm or kubectl, promotes and rolls back. Apply it after tekton/rbac.yaml.
# It can read every Secret of the namespace and run any pod there. Remove the kinds that you do not deploy, and add your own.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: rollout-gate-deploy
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rollout-gate-deploy
rules:
  # Helm keeps its records in Secrets. A hook can be a pod, and a StatefulSet's rollback deletes a stuck one.
  - apiGroups: [""]
    resources: [secrets, configmaps, services, serviceaccounts, persistentvolumeclaims, pods]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses, networkpolicies]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [argoproj.io]
    resources: [rollouts]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [argoproj.io]
    resources: [rollouts/status]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: rollout-gate-deploy
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: rollout-gate-deploy
subjects:
  - kind: ServiceAccount
    name: rollout-gate-deploy
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: rollout-gate-deploy-read
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: rollout-gate
subjects:
  - kind: ServiceAccount
    name: rollout-gate-deploy
