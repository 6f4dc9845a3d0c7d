apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: health}
spec:
  args: [{name: site}]
  metrics:
    - {name: health, successCondition: result.ok, provider: {web: {url: "https://{{args.site}}.invalid"}}}
