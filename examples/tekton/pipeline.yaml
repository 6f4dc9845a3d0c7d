# Sets a Deployment's image and gates the rollout. The gate rolls a bad release back to the last revision that served.
# It needs the rollout-gate Task, a container called app, a Secret called webhook with the key url,
# and a PersistentVolumeClaim called reports. Name your Deployment in rbac-actions.yaml, and then:
#   kubectl apply -f rbac.yaml -f rbac-actions.yaml -f notify.yaml -f pipeline.yaml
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
  workspaces:
    - name: reports
  tasks:
    - name: deploy
      taskSpec:
        steps:
          - name: set-image
            image: $(params.kubectl-image)
            command: [kubectl]
            args: [set, image, deployment/$(params.deployment), app=$(params.image)]
            computeResources:
              requests: {cpu: 100m, memory: 64Mi}
            securityContext:
              runAsNonRoot: true
              allowPrivilegeEscalation: false
              capabilities: {drop: [ALL]}
              seccompProfile: {type: RuntimeDefault}
    - name: gate
      runAfter: [deploy]
      taskRef: {name: rollout-gate}
      params:
        - {name: targets, value: deploy/$(params.deployment)}
        - {name: expect-image, value: $(params.image)}
        - {name: progress-deadline, value: $(params.progress-deadline)}
        - {name: on-failure, value: rollback}
      workspaces:
        - name: reports
  # Ordinary tasks do not start after a failure, but these do.
  finally:
    # Tekton skips a task that uses a missing result, so this one uses none.
    - name: notify
      when:
        - {input: $(tasks.status), operator: notin, values: [Succeeded, Completed]}
      taskRef: {name: notify}
      params:
        - name: text
          value: "$(context.pipelineRun.name) failed. Deploy: $(tasks.deploy.status). Gate: $(tasks.gate.status)."
    - name: explain
      when:
        - {input: $(tasks.gate.status), operator: in, values: [Failed]}
      taskRef: {name: notify}
      params:
        - name: text
          value: "$(tasks.gate.results.outcome): $(tasks.gate.results.message) (rollback: $(tasks.gate.results.rollback))"
