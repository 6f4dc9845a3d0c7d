apiVersion: tekton.dev/v1
kind: Task
metadata:
  name: rollout-gate
  labels:
    app.kubernetes.io/version: "0.1"
  annotations:
    tekton.dev/pipelines.minVersion: "0.50.0"
    tekton.dev/categories: Deployment, Kubernetes
    tekton.dev/tags: kubernetes, deploy, rollout, analysis
    tekton.dev/displayName: Rollout gate
    tekton.dev/platforms: linux/amd64,linux/arm64
spec:
  description: |-
    Follow a Kubernetes rollout to a verdict, and say why when it fails.

    The results are written on failure as well as on success, so that later work can roll back or notify.
  params:
    - name: targets
      type: string
      description: Workloads to follow, as kubectl spells them, such as `deploy/web sts/db`.
      default: ""
    - name: selector
      type: string
      description: Label selector that picks the workloads.
      default: ""
    - name: filename
      type: string
      description: Manifest files or folders whose workloads to follow, one per line.
      default: ""
    - name: namespace
      type: string
      description: Namespace of the targets. By default that of the kubeconfig context, or of the pod.
      default: ""
    - name: context
      type: string
      description: Kubeconfig context. By default the current one.
      default: ""
    - name: progress-deadline
      type: string
      description: Longest time without progress, such as `5m`. By default the workload's own, else 10m.
      default: ""
    - name: timeout
      type: string
      description: Limit on the wait. By default 40m, which leaves time for a rollback before Tekton's own limit of one hour deletes the pod.
      default: ""
    - name: on-pause
      type: string
      description: What to do at a pause that only a person can end. One of `wait` (the default), `succeed`, `fail` or `promote`.
      default: ""
    - name: on-failure
      type: string
      description: What to do when the release fails. One of `report` (the default) or `rollback`, which restores the last revision that served.
      default: ""
    - name: expect-image
      type: string
      description: Images that the targets must carry before they are judged, one per line.
      default: ""
    - name: revision
      type: string
      description: The revision to await, such as the commit that Argo CD or Flux is to apply.
      default: ""
    - name: rules
      type: string
      description: Files of rules for kinds that have no reader, one per line.
      default: ""
    - name: analysis
      type: string
      description: AnalysisTemplates to run, one per line. Each is a file, `analysistemplate/NAME` or `clusteranalysistemplate/NAME`.
      default: ""
    - name: analysis-args
      type: string
      description: Arguments of the AnalysisTemplates, one `NAME=VALUE` per line.
      default: ""
    - name: compare
      type: string
      description: With `true`, judge the new pods' errors and latency against the old pods'.
      default: ""
    - name: prometheus
      type: string
      description: URL of the Prometheus that `compare` reads.
      default: ""
    - name: plan
      type: string
      description: Fleet plan file. With it, the targets go through the plan's clusters in waves.
      default: ""
    - name: deploy-command
      type: string
      description: Command that deploys, to each cluster if there is a plan, one word per line. No shell runs it.
      default: ""
    - name: command
      type: string
      description: One of `wait`, `status`, `run`, `analyze` or `fleet`. By default `fleet` with a plan, `run` with a deploy command, else `wait`.
      default: ""
    - name: extra-args
      type: string
      description: Any other flags, one command-line argument per line, such as `--stable-for=30s`.
      default: ""
    - name: config
      type: string
      description: Settings files, one per line. A later one wins, and any other input beats them all.
      default: ""
    # A reference to a Secret needs a name, so these two defaults name one that does not exist.
    - name: notify-secret
      type: string
      description: Secret whose key `url` holds the URLs to post the verdict to, one per line. Start a Slack webhook with `slack+`.
      default: rollout-gate-unset
    - name: env-secret
      type: string
      description: Secret whose keys become variables of the gate and its deploy command, such as a metric provider's API key.
      default: rollout-gate-unset
    - name: reports-dir
      type: string
      description: Folder of the `reports` workspace that receives the reports. By default the TaskRun's name, so that no gate overwrites another's.
      default: $(context.taskRun.name)
    - name: image
      type: string
      description: The rollout-gate image, or one that adds credential plugins or deploy tools to it.
      default: registry.example.com/rollout-gate:dev
  workspaces:
    - name: source
      description: Manifests, AnalysisTemplates, rules or a fleet plan. Relative paths in the params start here.
      optional: true
      mountPath: /source
    - name: kubeconfig
      description: Holds a file called `kubeconfig`. Without it the gate uses the pod's service account.
      optional: true
      readOnly: true
      mountPath: /kubeconfig
    - name: reports
      description: Receives `result.json`, `summary.md`, `junit.xml` and `report.html`, in the folder `reports-dir`.
      optional: true
      # Inside the scratch volume, so that the path can be written when this is not bound.
      mountPath: /tmp/reports
  results:
    - name: outcome
      type: string
      description: How the run ended, such as `Succeeded`, `Failed` or `DeadlineExceeded`.
    - name: reason
      type: string
      description: The cause in one word, such as `CrashLoopBackOff`.
    - name: message
      type: string
      description: The cause in a sentence, for people.
    - name: revision
      type: string
      description: The revision that was judged.
    - name: rollback-revision
      type: string
      description: The revision to restore after a failure, as `kubectl rollout undo --to-revision` or `helm rollback` takes it. Empty if there is none.
    - name: rollback
      type: string
      description: How the gate's own rollback ended. One of `done`, `failed` or `refused`, or empty if there was none.
    - name: exit-code
      type: string
      description: The gate's exit code.
    - name: duration-seconds
      type: string
      description: How long the run took.
  volumes:
    - name: scratch
      emptyDir: {}
  steps:
    - name: gate
      image: $(params.image)
      command: [rollout-gate]
      args: [step]
      workingDir: $(workspaces.source.path)
      envFrom:
        - secretRef:
            name: $(params.env-secret)
            optional: true
      env:
        - name: ROLLOUT_GATE_TARGETS
          value: $(params.targets)
        - name: ROLLOUT_GATE_SELECTOR
          value: $(params.selector)
        - name: ROLLOUT_GATE_FILENAME
          value: $(params.filename)
        - name: ROLLOUT_GATE_NAMESPACE
          value: $(params.namespace)
        - name: ROLLOUT_GATE_CONTEXT
          value: $(params.context)
        - name: ROLLOUT_GATE_PROGRESS_DEADLINE
          value: $(params.progress-deadline)
        - name: ROLLOUT_GATE_TIMEOUT
          value: $(params.timeout)
        - name: ROLLOUT_GATE_ON_PAUSE
          value: $(params.on-pause)
        - name: ROLLOUT_GATE_ON_FAILURE
          value: $(params.on-failure)
        - name: ROLLOUT_GATE_EXPECT_IMAGE
          value: $(params.expect-image)
        - name: ROLLOUT_GATE_REVISION
          value: $(params.revision)
        - name: ROLLOUT_GATE_RULES
          value: $(params.rules)
        - name: ROLLOUT_GATE_ANALYSIS
          value: $(params.analysis)
        - name: ROLLOUT_GATE_ARG
          value: $(params.analysis-args)
        - name: ROLLOUT_GATE_COMPARE
          value: $(params.compare)
        - name: ROLLOUT_GATE_PROMETHEUS
          value: $(params.prometheus)
        - name: ROLLOUT_GATE_PLAN
          value: $(params.plan)
        - name: ROLLOUT_GATE_DEPLOY_COMMAND
          value: $(params.deploy-command)
        - name: ROLLOUT_GATE_COMMAND
          value: $(params.command)
        - name: ROLLOUT_GATE_EXTRA_ARGS
          value: $(params.extra-args)
        - name: ROLLOUT_GATE_CONFIG
          value: $(params.config)
        - name: ROLLOUT_GATE_NOTIFY
          valueFrom:
            secretKeyRef:
              name: $(params.notify-secret)
              key: url
              optional: true
        - name: ROLLOUT_GATE_DEFAULT_TIMEOUT
          value: 40m
        # Tekton fills in "true" or "false", and the kubelet then picks that variable. A bound workspace
        # with no kubeconfig in it is thus an error, never a fall back to the pod's own cluster.
        - name: KUBECONFIG_IF_true
          value: /kubeconfig/kubeconfig
        - name: KUBECONFIG_IF_false
          value: ""
        - name: ROLLOUT_GATE_KUBECONFIG
          value: $(KUBECONFIG_IF_$(workspaces.kubeconfig.bound))
        - name: ROLLOUT_GATE_RESULTS_DIR
          value: /tekton/results
        - name: ROLLOUT_GATE_RESULT_FILE
          value: /tmp/reports/$(params.reports-dir)/result.json
        - name: ROLLOUT_GATE_SUMMARY_FILE
          value: /tmp/reports/$(params.reports-dir)/summary.md
        - name: ROLLOUT_GATE_JUNIT_FILE
          value: /tmp/reports/$(params.reports-dir)/junit.xml
        - name: ROLLOUT_GATE_HTML_FILE
          value: /tmp/reports/$(params.reports-dir)/report.html
        - name: HOME
          value: /tekton/home
      # Enough for a rollout of 5,000 pods. With no limit, a larger run is not killed.
      computeResources:
        requests:
          cpu: 100m
          memory: 160Mi
      volumeMounts:
        - name: scratch
          mountPath: /tmp
      # The user is the image's, so that OpenShift or the run's podTemplate can choose another.
      securityContext:
        runAsNonRoot: true
        readOnlyRootFilesystem: true
        allowPrivilegeEscalation: false
        capabilities:
          drop: [ALL]
        seccompProfile:
          type: RuntimeDefault
