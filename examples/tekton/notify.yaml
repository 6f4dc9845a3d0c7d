# Posts a line of text to the URL in the Secret called webhook.
apiVersion: tekton.dev/v1
kind: Task
metadata:
  name: notify
spec:
  params:
    - name: text
  steps:
    - name: post
      image: docker.io/curlimages/curl:8.11.1
      command: [curl]
      args: [--fail, --data-raw, $(params.text), --url, $(WEBHOOK_URL)]
      env:
        - name: WEBHOOK_URL
          valueFrom:
            secretKeyRef: {name: webhook, key: url}
      computeResources:
        requests: {cpu: 100m, memory: 64Mi}
      securityContext:
        runAsNonRoot: true
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
        seccompProfile: {type: RuntimeDefault}
