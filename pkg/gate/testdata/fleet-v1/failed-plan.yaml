groups:
- {name: prod, clusters: [ eu-1, us-1]}
rolloutStrategy: {type: All, all: {}}
