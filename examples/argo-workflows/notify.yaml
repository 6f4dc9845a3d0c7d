# Posts why the workflow failed to the URL in the Secret called webhook. Call it from onExit.
apiVersion: argoproj.io/v1alpha1
kind: WorkflowTemplate
metadata:
  name: notify
spec:
  templates:
    - name: post
      container:
        image: docker.io/curlimages/curl:8.11.1
        command: [curl]
        args:
          - --fail
          - --url
          - $(WEBHOOK_URL)
          - --data-raw
          # Argo quotes the JSON of the failed nodes once more. A parent's message only names its child.
          - >-
            {{workflow.name}} failed:
            {{=fromJSON(fromJSON(workflow.failures)) | map(.message) | filter(# != '' && !(# startsWith 'child ')) | uniq() | join('; ')}}
        env:
          - name: WEBHOOK_URL
            valueFrom:
              secretKeyRef: {name: webhook, key: url}
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
        resources: {requests: {cpu: 100m, memory: 64Mi}}
      # Restricted Pod Security and quotas judge Argo's own containers too.
      podSpecPatch: |
        initContainers:
          - name: init
            securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
            resources: {requests: {cpu: 100m, memory: 64Mi}}
        containers:
          - name: wait
            securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
            resources: {requests: {cpu: 100m, memory: 64Mi}}
