groups:
  - {name: only, clusters: [testbed]}
rolloutStrategy:
  type: All
