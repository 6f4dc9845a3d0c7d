# Fails a release whose slowest requests take too long.
#
#   rollout-gate wait deploy/web --analysis latency.yaml --arg address=http://prometheus.monitoring:9090
#
# Change the metric's name and labels to those of your application. A pass takes count times window: five minutes.
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: latency
spec:
  args:
    - name: address
    # These two default to the target's. With several targets, or none, set them with --arg.
    - name: namespace
    - name: name
    - name: quantile
      value: "0.99"
    - name: max-seconds
      value: "0.5"
    - name: window
      value: 1m
    - name: count
      value: "5"
    # Keep it below the count, or nothing can fail.
    - name: failure-limit
      value: "1"
  metrics:
    - name: latency
      # By then the window holds only requests that came after the rollout.
      initialDelay: "{{args.window}}"
      interval: "{{args.window}}"
      count: "{{args.count}}"
      failureLimit: "{{args.failure-limit}}"
      successCondition: result[0] <= {{args.max-seconds}}
      provider:
        prometheus:
          address: "{{args.address}}"
          query: |
            histogram_quantile({{args.quantile}}, sum by (le) (
              rate(http_request_duration_seconds_bucket{namespace="{{args.namespace}}",service="{{args.name}}"}[{{args.window}}])
            ))
