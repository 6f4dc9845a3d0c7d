groups:
- {name: prod, clusters: [ eu-1, us-1, us-2]}
rolloutStrategy: {type: Progressive, progressive: {maxConcurrency: 1}}
