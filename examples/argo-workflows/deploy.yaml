# Sets a Deployment's image and gates the rollout. The gate rolls a bad release back to the last revision that served.
# A failure that is not rolled back is announced.
# It needs the rollout-gate WorkflowTemplate, a container called app, and a Secret called webhook with the key url.
# Name your Deployment in rbac-actions.yaml, and then:
#   kubectl apply -f rbac.yaml -f rbac-actions.yaml -f deploy.yaml
#   argo submit --from workflowtemplate/deploy -p deployment=web -p image=registry.example.com/web:2
apiVersion: argoproj.io/v1alpha1
kind: WorkflowTemplate
metadata:
  name: deploy
spec:
  entrypoint: main
  serviceAccountName: deployer
  arguments:
    parameters:
      - name: deployment
      - name: image
      - name: progress-deadline
        value: 5m
      - name: kubectl-image
        value: registry.k8s.io/kubectl:v1.34.3
  templates:
    - name: main
      steps:
        - - name: deploy
            template: set-image
        - - name: gate
            templateRef: {name: rollout-gate, template: gate}
            arguments:
              parameters:
                - {name: targets, value: "deploy/{{workflow.parameters.deployment}}"}
                - {name: expect-image, value: "{{workflow.parameters.image}}"}
                - {name: progress-deadline, value: "{{workflow.parameters.progress-deadline}}"}
                - {name: on-failure, value: rollback}
                - {name: service-account, value: rollout-gate-actions}
            # An exit hook runs after a failure and, unlike continueOn, leaves the workflow failed.
            hooks:
              exit:
                template: react
                arguments:
                  parameters:
                    - {name: outcome, value: "{{steps.gate.outputs.parameters.outcome}}"}
                    - {name: message, value: "{{steps.gate.outputs.parameters.message}}"}
                    - {name: rollback, value: "{{steps.gate.outputs.parameters.rollback}}"}

    - name: react
      inputs:
        parameters:
          - name: outcome
          - name: message
          - name: rollback
      steps:
        - - name: notify
            when: >-
              '{{inputs.parameters.outcome}}' != 'Succeeded' && '{{inputs.parameters.rollback}}' != 'done'
            template: post
            arguments:
              parameters:
                - name: text
                  value: "{{workflow.parameters.deployment}} was not rolled back: {{inputs.parameters.outcome}}: {{inputs.parameters.message}}"

    - name: set-image
      container:
        image: "{{workflow.parameters.kubectl-image}}"
        command: [kubectl]
        args: [set, image, "deployment/{{workflow.parameters.deployment}}", "app={{workflow.parameters.image}}"]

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
