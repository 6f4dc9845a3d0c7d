apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: check
spec:
  args:
    - name: server
  metrics:
    - name: api-version
      successCondition: result == "1"
      provider:
        web:
          url: "{{args.server}}/version"
          jsonPath: "{$.major}"
          insecure: true
          timeoutSeconds: 60
