# Under a quota, Tekton's own containers get their requests from this, as docs/tekton.md advises.
apiVersion: v1
kind: LimitRange
metadata:
  name: defaults
spec:
  limits:
    - type: Container
      defaultRequest: {cpu: 50m, memory: 64Mi}
