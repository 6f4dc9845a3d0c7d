# Waits until an endpoint has answered {"status": "ok"} three times in a row. It needs no cluster.
#
#   rollout-gate analyze --analysis health-check.yaml --arg url=https://shop.example.com/healthz
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: health-check
spec:
  args:
    - name: url
    - name: interval
      value: 5s
  metrics:
    - name: health
      interval: "{{args.interval}}"
      count: 12
      failureLimit: -1
      consecutiveSuccessLimit: 3
      successCondition: result == "ok"
      provider:
        web:
          url: "{{args.url}}"
          jsonPath: "{$.status}"
