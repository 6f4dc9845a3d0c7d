apiVersion: argoproj.io/v1alpha1
kind: WorkflowTemplate
metadata:
  name: rollout-gate
  annotations:
    workflows.argoproj.io/title: Rollout gate
    workflows.argoproj.io/description: Follow a Kubernetes rollout to a verdict, and say why when it fails.
spec:
  # These two apply only when the template is submitted by itself.
  entrypoint: gate
  serviceAccountName: rollout-gate
  templates:
    # Declares no artifacts: without an artifact repository, even an optional one fails a good step.
    - name: gate
      inputs:
        parameters: &inputs
          - name: targets
            description: Workloads to follow, as kubectl spells them, such as `deploy/web sts/db`.
            default: ""
          - name: selector
            description: Label selector that picks the workloads.
            default: ""
          - name: filename
            description: Manifest files or folders whose workloads to follow, one per line.
            default: ""
          - name: namespace
            description: Namespace of the targets. By default that of the kubeconfig context, or of the pod.
            default: ""
          - name: context
            description: Kubeconfig context. By default the current one.
            default: ""
          - name: progress-deadline
            description: Longest time without progress, such as `5m`. By default the workload's own, else 10m.
            default: ""
          - name: timeout
            description: Limit on the whole run. By default there is none.
            default: ""
          - name: on-pause
            description: What to do at a pause that only a person can end. One of `wait` (the default), `succeed`, `fail` or `promote`.
            default: ""
          - name: on-failure
            description: What to do when the release fails. One of `report` (the default) or `rollback`, which restores the last revision that served.
            default: ""
          - name: expect-image
            description: Images that the targets must carry before they are judged, one per line.
            default: ""
          - name: revision
            description: The revision to await, such as the commit that Argo CD or Flux is to apply.
            default: ""
          - name: rules
            description: Files of rules for kinds that have no reader, one per line.
            default: ""
          - name: analysis
            description: AnalysisTemplates to run, one per line. Each is a file, `analysistemplate/NAME` or `clusteranalysistemplate/NAME`.
            default: ""
          - name: analysis-args
            description: Arguments of the AnalysisTemplates, one `NAME=VALUE` per line.
            default: ""
          - name: compare
            description: With `true`, judge the new pods' errors and latency against the old pods'.
            default: ""
          - name: prometheus
            description: URL of the Prometheus that `compare` reads.
            default: ""
          - name: plan
            description: Fleet plan file. With it, the targets go through the plan's clusters in waves.
            default: ""
          - name: deploy-command
            description: Command that deploys, to each cluster if there is a plan, one word per line. No shell runs it.
            default: ""
          - name: command
            description: One of `wait`, `status`, `run`, `analyze` or `fleet`. By default `fleet` with a plan, `run` with a deploy command, else `wait`.
            default: ""
          - name: extra-args
            description: Any other flags, one command-line argument per line, such as `--stable-for=30s`.
            default: ""
          - name: config
            description: Settings files, one per line. A later one wins, and any other input beats them all.
            default: ""
          - name: notify-secret
            description: Secret whose key `url` holds the URLs to post the verdict to, one per line. Start a Slack webhook with `slack+`.
            default: ""
          - name: env-secret
            description: Secret whose keys become variables of the gate and its deploy command, such as a metric provider's API key.
            default: ""
          - name: source-claim
            description: PersistentVolumeClaim to use as the working folder, such as one that holds a checkout. It takes the place of `files-configmap`.
            default: ""
          - name: reports-dir
            description: Folder of `source-claim` that receives `result.json`, `summary.md`, `junit.xml` and `report.html`. By default they go with the pod.
            default: ""
          - name: files-configmap
            description: ConfigMap whose keys become the files of the working folder, for AnalysisTemplates, rules, manifests or a fleet plan.
            default: ""
          - name: kubeconfig-secret
            description: Secret with a key called `kubeconfig`. By default the gate uses the pod's service account.
            default: ""
          - name: service-account
            description: Service account of the gate's pod. By default the workflow's.
            default: ""
          - name: run-as-user
            description: Numeric user of the pod, 65532 by default. With `auto` the cluster or the workflow chooses, as OpenShift requires.
            default: ""
          - name: image
            description: The rollout-gate image, or one that adds credential plugins or deploy tools to it.
            default: ""
      outputs:
        # The defaults stand in when the gate was killed before it could write.
        # None has a globalName, under which one gate's success would replace another's failure.
        parameters: &outputs
          - name: outcome
            description: How the run ended, such as `Succeeded`, `Failed` or `DeadlineExceeded`.
            valueFrom:
              path: /tmp/results/outcome
              default: Error
          - name: reason
            description: The cause in one word, such as `CrashLoopBackOff`.
            valueFrom:
              path: /tmp/results/reason
              default: NoResult
          - name: message
            description: The cause in a sentence, for people.
            valueFrom:
              path: /tmp/results/message
              default: The gate ended without writing a result.
          - name: revision
            description: The revision that was judged.
            valueFrom:
              path: /tmp/results/revision
              default: ""
          - name: rollback-revision
            description: The revision to restore after a failure, as `kubectl rollout undo --to-revision` or `helm rollback` takes it. Empty if there is none.
            valueFrom:
              path: /tmp/results/rollback-revision
              default: ""
          - name: rollback
            description: How the gate's own rollback ended. One of `done`, `failed` or `refused`, or empty if there was none.
            valueFrom:
              path: /tmp/results/rollback
              default: ""
          - name: exit-code
            description: The gate's exit code.
            valueFrom:
              path: /tmp/results/exit-code
              default: "9"
          - name: duration-seconds
            description: How long the run took.
            valueFrom:
              path: /tmp/results/duration-seconds
              default: "0"
          - name: summary
            description: The report, in Markdown.
            valueFrom:
              path: &summary-file "{{=inputs.parameters['reports-dir'] == '' ? '/tmp/reports' : '/files/' + inputs.parameters['reports-dir']}}/summary.md"
              default: ""
          - name: result
            description: The result, as JSON of at most 64 KiB, with no log text.
            valueFrom:
              path: /tmp/results/result
              default: "{}"
      serviceAccountName: "{{inputs.parameters.service-account}}"
      # OnError covers a pod that was deleted, and never a verdict. The gate itself decides whether a new try is safe.
      # An expression or a backoff would put Argo's words in place of the gate's message.
      retryStrategy: &retry
        limit: "3"
        retryPolicy: OnError
      # Argo adds the containers init and wait, which Pod Security and quotas judge too. Their usual image runs as root,
      # so runAsNonRoot needs a numeric user. A patch keeps the rest of the workflow's securityContext, such as fsGroup.
      podSpecPatch: &patch |
        securityContext:
          runAsNonRoot: true
          seccompProfile: {type: RuntimeDefault}
          {{=let id = inputs.parameters['run-as-user']; id == 'auto' ? '' : 'runAsUser: ' + string(id == '' ? 65532 : int(id))}}
          {{=let id = inputs.parameters['run-as-user']; id == 'auto' ? '' : 'runAsGroup: ' + string(id == '' ? 65532 : int(id))}}
        initContainers:
          - name: init
            securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
            resources: {requests: {cpu: 100m, memory: 64Mi}}
        containers:
          - name: wait
            securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
            resources: {requests: {cpu: 100m, memory: 64Mi}}
        volumes:
          - name: rollout-gate-files
            {{=inputs.parameters['source-claim'] == '' ? '' : 'configMap: null'}}
            {{=inputs.parameters['source-claim'] == '' ? '' : 'persistentVolumeClaim: {claimName: ' + toJson(inputs.parameters['source-claim']) + '}'}}
      # A volume needs a name even when its input is empty, so it then names something that does not exist.
      volumes: &volumes
        - name: rollout-gate-scratch
          emptyDir: {}
        - name: rollout-gate-files
          configMap:
            name: "{{=inputs.parameters['files-configmap'] == '' ? 'rollout-gate-unset' : inputs.parameters['files-configmap']}}"
            optional: true
        - name: rollout-gate-kubeconfig
          secret:
            secretName: "{{=inputs.parameters['kubeconfig-secret'] == '' ? 'rollout-gate-unset' : inputs.parameters['kubeconfig-secret']}}"
            optional: true
      container: &container
        image: "{{=inputs.parameters['image'] == '' ? 'registry.example.com/rollout-gate:dev' : inputs.parameters['image']}}"
        command: [rollout-gate]
        args: [step]
        workingDir: /files
        envFrom:
          - secretRef:
              name: "{{=inputs.parameters['env-secret'] == '' ? 'rollout-gate-unset' : inputs.parameters['env-secret']}}"
              optional: true
        env:
          - name: ROLLOUT_GATE_TARGETS
            value: "{{inputs.parameters.targets}}"
          - name: ROLLOUT_GATE_SELECTOR
            value: "{{inputs.parameters.selector}}"
          - name: ROLLOUT_GATE_FILENAME
            value: "{{inputs.parameters.filename}}"
          - name: ROLLOUT_GATE_NAMESPACE
            value: "{{inputs.parameters.namespace}}"
          - name: ROLLOUT_GATE_CONTEXT
            value: "{{inputs.parameters.context}}"
          - name: ROLLOUT_GATE_PROGRESS_DEADLINE
            value: "{{inputs.parameters.progress-deadline}}"
          - name: ROLLOUT_GATE_TIMEOUT
            value: "{{inputs.parameters.timeout}}"
          - name: ROLLOUT_GATE_ON_PAUSE
            value: "{{inputs.parameters.on-pause}}"
          - name: ROLLOUT_GATE_ON_FAILURE
            value: "{{inputs.parameters.on-failure}}"
          - name: ROLLOUT_GATE_EXPECT_IMAGE
            value: "{{inputs.parameters.expect-image}}"
          - name: ROLLOUT_GATE_REVISION
            value: "{{inputs.parameters.revision}}"
          - name: ROLLOUT_GATE_RULES
            value: "{{inputs.parameters.rules}}"
          - name: ROLLOUT_GATE_ANALYSIS
            value: "{{inputs.parameters.analysis}}"
          - name: ROLLOUT_GATE_ARG
            value: "{{inputs.parameters.analysis-args}}"
          - name: ROLLOUT_GATE_COMPARE
            value: "{{inputs.parameters.compare}}"
          - name: ROLLOUT_GATE_PROMETHEUS
            value: "{{inputs.parameters.prometheus}}"
          - name: ROLLOUT_GATE_PLAN
            value: "{{inputs.parameters.plan}}"
          - name: ROLLOUT_GATE_DEPLOY_COMMAND
            value: "{{inputs.parameters.deploy-command}}"
          - name: ROLLOUT_GATE_COMMAND
            value: "{{inputs.parameters.command}}"
          - name: ROLLOUT_GATE_EXTRA_ARGS
            value: "{{inputs.parameters.extra-args}}"
          - name: ROLLOUT_GATE_CONFIG
            value: "{{inputs.parameters.config}}"
          - name: ROLLOUT_GATE_NOTIFY
            valueFrom:
              secretKeyRef:
                name: "{{=inputs.parameters['notify-secret'] == '' ? 'rollout-gate-unset' : inputs.parameters['notify-secret']}}"
                key: url
                optional: true
          - name: ROLLOUT_GATE_KUBECONFIG
            value: "{{=inputs.parameters['kubeconfig-secret'] == '' ? '' : '/kubeconfig/kubeconfig'}}"
          - name: ROLLOUT_GATE_RESULTS_DIR
            value: /tmp/results
          - name: ROLLOUT_GATE_RESULT_FILE
            value: &result-file "{{=inputs.parameters['reports-dir'] == '' ? '/tmp/reports' : '/files/' + inputs.parameters['reports-dir']}}/result.json"
          - name: ROLLOUT_GATE_SUMMARY_FILE
            value: *summary-file
          - name: ROLLOUT_GATE_JUNIT_FILE
            value: &junit-file "{{=inputs.parameters['reports-dir'] == '' ? '/tmp/reports' : '/files/' + inputs.parameters['reports-dir']}}/junit.xml"
          - name: ROLLOUT_GATE_HTML_FILE
            value: &html-file "{{=inputs.parameters['reports-dir'] == '' ? '/tmp/reports' : '/files/' + inputs.parameters['reports-dir']}}/report.html"
          - name: ROLLOUT_GATE_RESULT_PARAMETER
            value: /tmp/results/result
          - name: ROLLOUT_GATE_TERMINATION_LOG
            value: /dev/termination-log
          - name: ROLLOUT_GATE_UNREACHABLE_RETRIES
            value: "3"
          - name: ROLLOUT_GATE_EARLIER_TRIES
            value: "{{retries}}"
          - name: HOME
            value: /tmp
        # Enough for a rollout of 5,000 pods. With no limit, a larger run is not killed.
        resources:
          requests:
            cpu: 100m
            memory: 160Mi
        volumeMounts:
          - name: rollout-gate-scratch
            mountPath: /tmp
          - name: rollout-gate-files
            mountPath: /files
          - name: rollout-gate-kubeconfig
            mountPath: /kubeconfig
        securityContext:
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          capabilities:
            drop: [ALL]
          seccompProfile:
            type: RuntimeDefault

    # The same step, with files in and reports out as artifacts. Needs an artifact repository.
    - name: gate-with-artifacts
      inputs:
        parameters: *inputs
        artifacts:
          - name: source
            path: /source
            optional: true
            # Argo may download as another user, and makes some stores' folders private to that user. 493 is 0755.
            mode: 493
            recurseMode: true
      outputs:
        parameters: *outputs
        artifacts:
          - name: result
            path: *result-file
            optional: true
            archive:
              none: {}
          - name: summary
            path: *summary-file
            optional: true
            archive:
              none: {}
          - name: junit
            path: *junit-file
            optional: true
            archive:
              none: {}
          - name: html
            path: *html-file
            optional: true
            archive:
              none: {}
      serviceAccountName: "{{inputs.parameters.service-account}}"
      retryStrategy: *retry
      podSpecPatch: *patch
      volumes: *volumes
      container: *container
