# Sets a Deployment's image and gates the rollout. The gate rolls a bad release back to the last revision that served.
# It needs the rollout-gate WorkflowTemplate, a container called app, a Secret called webhook with the key url,
# and a PersistentVolumeClaim called reports. Name your Deployment in rbac-actions.yaml, and then:
#   kubectl apply -f rbac.yaml -f rbac-actions.yaml -f notify.yaml -f deploy.yaml
#   argo submit --from workflowtemplate/deploy -p deployment=web -p image=registry.example.com/web:2
apiVersion: argoproj.io/v1alpha1
kind: WorkflowTemplate
metadata:
  name: deploy
spec:
  entrypoint: main
  onExit: exit
  serviceAccountName: deployer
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
                - {name: source-claim, value: reports}
                - {name: reports-dir, value: "{{workflow.name}}"}

    - name: set-image
      container:
        image: "{{workflow.parameters.kubectl-image}}"
        command: [kubectl]
        args: [set, image, "deployment/{{workflow.parameters.deployment}}", "app={{workflow.parameters.image}}"]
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

    # This runs however the workflow ends, also if the gate's pod never started.
    - name: exit
      steps:
        - - name: notify
            when: "{{workflow.status}} != Succeeded"
            templateRef: {name: notify, template: post}
