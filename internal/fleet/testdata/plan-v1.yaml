version: 1
groups:
  - name: europe
    clusters: [eu-2, eu-3, eu-4]
  - name: canary
    clusters: [eu-1]
  - name: america
    clusters: [us-2, us-1]
rolloutStrategy:
  type: Progressive
  progressive:
    mandatoryDecisionGroups:
      - groupName: canary
    maxConcurrency: 40%
    maxFailures: 1
    minSuccessTime: 5m
    progressDeadline: 1h
