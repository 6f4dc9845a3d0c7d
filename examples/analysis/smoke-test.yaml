# Runs a Job that requests the release through its Service. The Job is inside the cluster, so the pipeline
# needs no route to the Service. The gate must be allowed to create, get and delete Jobs.
#
#   rollout-gate wait deploy/web --analysis smoke-test.yaml --arg path=/healthz
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: smoke-test
spec:
  args:
    # These two default to the target's. With several targets, or none, set them with --arg.
    - name: namespace
    - name: name
    - name: port
      value: "80"
    - name: path
      value: /
    - name: image
      value: curlimages/curl:8.11.1
  metrics:
    - name: smoke-test
      provider:
        job:
          spec:
            backoffLimit: 0
            activeDeadlineSeconds: 300
            template:
              spec:
                restartPolicy: Never
                automountServiceAccountToken: false
                containers:
                  - name: smoke-test
                    image: "{{args.image}}"
                    command: [curl, --fail-with-body, --silent, --show-error, --max-time, "10", --retry, "3", --retry-connrefused]
                    args: ["http://{{args.name}}.{{args.namespace}}.svc:{{args.port}}{{args.path}}"]
                    resources:
                      requests: {cpu: 10m, memory: 16Mi}
                      limits: {memory: 64Mi}
                    securityContext:
                      runAsNonRoot: true
                      runAsUser: 65532
                      allowPrivilegeEscalation: false
                      capabilities: {drop: [ALL]}
                      seccompProfile: {type: RuntimeDefault}
