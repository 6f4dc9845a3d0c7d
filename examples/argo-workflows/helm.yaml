# Upgrades a Helm release, gates it and rolls it back if it fails, all in one step.
# It needs the rollout-gate WorkflowTemplate with the tools image, argo-workflows/opt-in/rbac-deploy.yaml, a Secret called webhook
# with the key url, and a PersistentVolumeClaim called source that holds the folder chart. The reports are kept on that claim.
#   kubectl apply -f notify.yaml
#   argo submit helm.yaml -p tag=2
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  generateName: shop-
spec:
  entrypoint: main
  onExit: exit
  serviceAccountName: rollout-gate
  # A pod whose image cannot be pulled would otherwise wait for ever, and nobody would be told.
  activeDeadlineSeconds: 7200
  # On OpenShift leave out the two numbers, and give the gate run-as-user: auto.
  securityContext:
    runAsUser: 65532
    fsGroup: 65532
    runAsNonRoot: true
    seccompProfile: {type: RuntimeDefault}
  arguments:
    parameters:
      - name: tag
  templates:
    - name: main
      steps:
        - - name: gate
            templateRef: {name: rollout-gate, template: gate}
            arguments:
              parameters:
                - {name: targets, value: helm/shop}
                - {name: on-failure, value: rollback}
                - {name: service-account, value: rollout-gate-deploy}
                - {name: source-claim, value: source}
                - {name: reports-dir, value: "reports/{{workflow.name}}"}
                - name: deploy-command
                  value: |
                    helm
                    upgrade
                    --install
                    shop
                    ./chart
                    --set-string=image.tag={{workflow.parameters.tag}}

    # This runs however the workflow ends, also if the gate's pod never started.
    - name: exit
      steps:
        - - name: notify
            when: "{{workflow.status}} != Succeeded"
            templateRef: {name: notify, template: post}
