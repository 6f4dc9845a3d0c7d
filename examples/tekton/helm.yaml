# Upgrades a Helm release, gates it and rolls it back if it fails, all in one task.
# It needs the rollout-gate Task with the tools image, tekton/opt-in/rbac-deploy.yaml, a Secret called webhook with the key url,
# and a PersistentVolumeClaim called source that holds the folder chart. The reports are kept on that claim.
#   kubectl apply -f notify.yaml
#   kubectl create -f helm.yaml
apiVersion: tekton.dev/v1
kind: PipelineRun
metadata:
  generateName: shop-
spec:
  params:
    - {name: tag, value: "2"}
  workspaces:
    - name: source
      persistentVolumeClaim: {claimName: source}
  timeouts: {pipeline: 90m, tasks: 80m}
  taskRunTemplate:
    # Leave this out on OpenShift, which assigns both.
    podTemplate:
      securityContext: {runAsUser: 65532, fsGroup: 65532}
  taskRunSpecs:
    - pipelineTaskName: gate
      serviceAccountName: rollout-gate-deploy
  pipelineSpec:
    params:
      - name: tag
    workspaces:
      - name: source
    tasks:
      - name: gate
        taskRef: {name: rollout-gate}
        params:
          - {name: targets, value: helm/shop}
          - {name: on-failure, value: rollback}
          - name: deploy-command
            value: |
              helm
              upgrade
              --install
              shop
              ./chart
              --set-string=image.tag=$(params.tag)
        workspaces:
          - {name: source, workspace: source}
          - {name: reports, workspace: source, subPath: reports}
    finally:
      # Tekton skips a task that uses a missing result, so this one uses none.
      - name: notify
        when:
          - {input: $(tasks.status), operator: notin, values: [Succeeded, Completed]}
        taskRef: {name: notify}
        params:
          - {name: text, value: $(context.pipelineRun.name) failed.}
      - name: explain
        when:
          - {input: $(tasks.gate.status), operator: in, values: [Failed]}
        taskRef: {name: notify}
        params:
          - name: text
            value: "$(tasks.gate.results.outcome): $(tasks.gate.results.message) (rollback: $(tasks.gate.results.rollback))"
