# One canary, then one region at a time. Each cluster is the name of a kubeconfig context.
#
#   rollout-gate fleet --plan canary-then-regions.yaml -f app.yaml -- kubectl apply -f app.yaml
version: 1
groups:
  - name: canary
    clusters: [eu-1]
  - name: europe
    clusters: [eu-2, eu-3, eu-4]
  - name: america
    clusters: [us-1, us-2, us-3]
  - name: asia
    clusters: [ap-1, ap-2]
rolloutStrategy:
  type: ProgressivePerGroup
  progressivePerGroup:
    # If the canary fails, no other cluster is touched.
    mandatoryDecisionGroups:
      - groupName: canary
    # Each cluster must stay healthy this long before the next region starts.
    minSuccessTime: 10m
    # The longest that one cluster's command, rollout and analysis may take.
    progressDeadline: 20m
    # A second failure in the same region stops the release.
    maxFailures: 1
