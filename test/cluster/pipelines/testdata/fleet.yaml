groups:
  - {name: only, clusters: [here]}
rolloutStrategy:
  type: All
