# Sets a Deployment's image and gates the rollout. A bad release is rolled back to the last revision that served.
# A failure that is not rolled back is announced.
# It needs the rollout-gate Task, a container called app, and a Secret called webhook with the key url.
#   kubectl apply -f rbac.yaml -f pipeline.yaml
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
  # Ordinary tasks do not start after a failure, but these do.
  finally:
    - name: roll-back
      when:
        - input: $(tasks.gate.results.outcome)
          operator: in
          values: [Failed, DeadlineExceeded, AnalysisFailed]
        - input: $(tasks.gate.results.rollback-revision)
          operator: notin
          values: [""]
      params:
        - name: revision
          value: $(tasks.gate.results.rollback-revision)
      taskSpec:
        params:
          - name: revision
        steps:
          - name: undo
            image: $(params.kubectl-image)
            command: [kubectl]
            args: [rollout, undo, deployment/$(params.deployment), --to-revision=$(params.revision)]
    # The release is bad, but no revision is known to have served, as on a first deploy.
    - name: notify-no-rollback
      when:
        - input: $(tasks.gate.results.outcome)
          operator: in
          values: [Failed, DeadlineExceeded, AnalysisFailed]
        - input: $(tasks.gate.results.rollback-revision)
          operator: in
          values: [""]
      params:
        - name: text
          value: "$(params.deployment) was not rolled back: $(tasks.gate.results.message)"
      taskSpec: &post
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
    - name: notify
      when:
        - input: $(tasks.gate.results.outcome)
          operator: notin
          values: [Succeeded, Failed, DeadlineExceeded, AnalysisFailed]
      params:
        - name: text
          value: "$(params.deployment): $(tasks.gate.results.outcome): $(tasks.gate.results.message)"
      taskSpec: *post
