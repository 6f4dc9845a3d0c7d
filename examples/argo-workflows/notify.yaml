# Posts a line of text to the URL in the Secret called webhook.
apiVersion: argoproj.io/v1alpha1
kind: WorkflowTemplate
metadata:
  name: notify
spec:
  templates:
    - name: post
      inputs:
        parameters:
          - name: text
      container:
        image: docker.io/curlimages/curl:8.11.1
        command: [curl]
        args: [--fail, --data-raw, "{{inputs.parameters.text}}", --url, $(WEBHOOK_URL)]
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
