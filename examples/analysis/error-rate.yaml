# Fails a release that answers too many requests with a 5xx status.
#
#   rollout-gate wait deploy/web --analysis error-rate.yaml --arg address=http://prometheus.monitoring:9090
#
# Change the metric's name and labels to those of your application. A pass takes count times window: five minutes.
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: error-rate
spec:
  args:
    - name: address
    # These two default to the target's. With several targets, or none, set them with --arg.
    - name: namespace
    - name: name
    - name: max-error-rate
      value: "0.05"
    - name: window
      value: 1m
    - name: count
      value: "5"
    # Keep it below the count, or nothing can fail.
    - name: failure-limit
      value: "1"
  metrics:
    - name: error-rate
      # By then the window holds only requests that came after the rollout.
      initialDelay: "{{args.window}}"
      interval: "{{args.window}}"
      count: "{{args.count}}"
      failureLimit: "{{args.failure-limit}}"
      successCondition: result[0] <= {{args.max-error-rate}}
      provider:
        prometheus:
          address: "{{args.address}}"
          # With no errors the rate is 0. With no requests there is no data, which does not pass.
          query: |
            (sum(rate(http_requests_total{namespace="{{args.namespace}}",service="{{args.name}}",code=~"5.."}[{{args.window}}])) or vector(0))
            / sum(rate(http_requests_total{namespace="{{args.namespace}}",service="{{args.name}}"}[{{args.window}}]))
