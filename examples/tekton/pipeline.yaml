# Sets a Deployment's image and gates the rollout. The gate rolls a bad release back to the last revision that served.
# A failure that is not rolled back is announced.
# It needs the rollout-gate Task, a container called app, and a Secret called webhook with the key url.
# Name your Deployment in rbac-actions.yaml, and then:
#   kubectl apply -f rbac.yaml -f rbac-actions.yaml -f pipeline.yaml
#   kubectl create -f run.yaml
apiVersion: tekton.dev/v1
kind: Pipeline
metadata:
  name: deploy
spec:
  params:
    - name: deployment
    - name: image
    - name: progress-deadline
      default: 5m
    - name: kubectl-image
      default: registry.k8s.io/kubectl:v1.34.3
  tasks:
    - name: deploy
      taskSpec:
        steps:
          - name: set-image
            image: $(params.kubectl-image)
            command: [kubectl]
            args: [set, image, deployment/$(params.deployment), app=$(params.image)]
    - name: gate
      runAfter: [deploy]
      taskRef:
        name: rollout-gate
      params:
        - name: targets
          value: deploy/$(params.deployment)
        - name: expect-image
          value: $(params.image)
        - name: progress-deadline
          value: $(params.progress-deadline)
        - name: on-failure
          value: rollback
  # Ordinary tasks do not start after a failure, but these do.
  finally:
    - name: notify
      when:
        - input: $(tasks.gate.results.outcome)
          operator: notin
          values: [Succeeded]
        - input: $(tasks.gate.results.rollback)
          operator: notin
          values: [done]
      params:
        - name: text
          value: "$(params.deployment) was not rolled back: $(tasks.gate.results.outcome): $(tasks.gate.results.message)"
      taskSpec:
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
