name: rollout-gate
description: Follow a Kubernetes rollout to a verdict, and say why when it fails.
branding:
  icon: check-circle
  color: blue

inputs:
  targets:
    description: Workloads to follow, as kubectl spells them, such as `deploy/web sts/db`.
  selector:
    description: Label selector that picks the workloads.
  filename:
    description: Manifest files or folders whose workloads to follow, one per line.
  namespace:
    description: Namespace of the targets. By default that of the kubeconfig context, or of the pod.
  context:
    description: Kubeconfig context. By default the current one.
  progress-deadline:
    description: Longest time without progress, such as `5m`. By default the workload's own, else 10m.
  timeout:
    description: Limit on the whole run. By default there is none.
  on-pause:
    description: What to do at a pause that only a person can end. One of `wait` (the default), `succeed`, `fail` or `promote`.
  on-failure:
    description: What to do when the release fails. One of `report` (the default) or `rollback`, which restores the last revision that served.
  expect-image:
    description: Images that the targets must carry before they are judged, one per line.
  revision:
    description: The revision to await, such as the commit that Argo CD or Flux is to apply.
  rules:
    description: Files of rules for kinds that have no reader, one per line.
  analysis:
    description: AnalysisTemplates to run, one per line. Each is a file, `analysistemplate/NAME` or `clusteranalysistemplate/NAME`.
  analysis-args:
    description: Arguments of the AnalysisTemplates, one `NAME=VALUE` per line.
  compare:
    description: With `true`, judge the new pods' errors and latency against the old pods'.
  prometheus:
    description: URL of the Prometheus that `compare` reads.
  plan:
    description: Fleet plan file. With it, the targets go through the plan's clusters in waves.
  deploy-command:
    description: Command that deploys, to each cluster if there is a plan, one word per line. No shell runs it.
  command:
    description: One of `wait`, `status`, `run`, `analyze` or `fleet`. By default `fleet` with a plan, `run` with a deploy command, else `wait`.
  extra-args:
    description: Any other flags, one command-line argument per line, such as `--stable-for=30s`.
  config:
    description: Settings files, one per line. A later one wins, and any other input beats them all.
  notify:
    description: URLs to post the verdict to, one per line, from `secrets`. Start a Slack webhook with `slack+`.
  reports-dir:
    description: Folder in which the step makes a new folder for its reports. By default the runner's temp folder.
  html-file:
    description: File to write the HTML report to, in place of `report.html` among the step's reports.
  kubeconfig:
    description: Kubeconfig file. By default `KUBECONFIG`, else `~/.kube/config`.
  binary:
    description: A rollout-gate binary to run, as a path or a name on `PATH`. Nothing is then downloaded or built.
  version:
    description: Release to download, such as `v1.2.3`. By default the action's own tag; with no such release, the action builds its source.
  releases-url:
    description: Address under which each release has a folder of files. By default the releases of the action's repository.

outputs:
  outcome:
    description: How the run ended, such as `Succeeded`, `Failed` or `DeadlineExceeded`.
    value: ${{ steps.gate.outputs.outcome }}
  reason:
    description: The cause in one word, such as `CrashLoopBackOff`.
    value: ${{ steps.gate.outputs.reason }}
  message:
    description: The cause in a sentence, for people.
    value: ${{ steps.gate.outputs.message }}
  revision:
    description: The revision that was judged.
    value: ${{ steps.gate.outputs.revision }}
  rollback-revision:
    description: The revision to restore after a failure, as `kubectl rollout undo --to-revision` or `helm rollback` takes it. Empty if there is none.
    value: ${{ steps.gate.outputs.rollback-revision }}
  rollback:
    description: How the gate's own rollback ended. One of `done`, `failed` or `refused`, or empty if there was none.
    value: ${{ steps.gate.outputs.rollback }}
  exit-code:
    description: The gate's exit code.
    value: ${{ steps.gate.outputs.exit-code }}
  duration-seconds:
    description: How long the run took.
    value: ${{ steps.gate.outputs.duration-seconds }}
  reports:
    description: The folder that holds this step's `result.json`, `summary.md`, `junit.xml` and `report.html`.
    value: ${{ steps.gate.outputs.reports }}

runs:
  using: composite
  steps:
    - id: gate
      shell: bash
      # The runner signals only the process it started, so each shell replaces itself.
      run: exec bash "$GITHUB_ACTION_PATH/github-action/run.sh"
      # An empty input must not wipe out the job's own variable, such as the context that names its cluster.
      env:
        ROLLOUT_GATE_TARGETS: ${{ inputs.targets || env.ROLLOUT_GATE_TARGETS }}
        ROLLOUT_GATE_SELECTOR: ${{ inputs.selector || env.ROLLOUT_GATE_SELECTOR }}
        ROLLOUT_GATE_FILENAME: ${{ inputs.filename || env.ROLLOUT_GATE_FILENAME }}
        ROLLOUT_GATE_NAMESPACE: ${{ inputs.namespace || env.ROLLOUT_GATE_NAMESPACE }}
        ROLLOUT_GATE_CONTEXT: ${{ inputs.context || env.ROLLOUT_GATE_CONTEXT }}
        ROLLOUT_GATE_PROGRESS_DEADLINE: ${{ inputs.progress-deadline || env.ROLLOUT_GATE_PROGRESS_DEADLINE }}
        ROLLOUT_GATE_TIMEOUT: ${{ inputs.timeout || env.ROLLOUT_GATE_TIMEOUT }}
        ROLLOUT_GATE_ON_PAUSE: ${{ inputs.on-pause || env.ROLLOUT_GATE_ON_PAUSE }}
        ROLLOUT_GATE_ON_FAILURE: ${{ inputs.on-failure || env.ROLLOUT_GATE_ON_FAILURE }}
        ROLLOUT_GATE_EXPECT_IMAGE: ${{ inputs.expect-image || env.ROLLOUT_GATE_EXPECT_IMAGE }}
        ROLLOUT_GATE_REVISION: ${{ inputs.revision || env.ROLLOUT_GATE_REVISION }}
        ROLLOUT_GATE_RULES: ${{ inputs.rules || env.ROLLOUT_GATE_RULES }}
        ROLLOUT_GATE_ANALYSIS: ${{ inputs.analysis || env.ROLLOUT_GATE_ANALYSIS }}
        ROLLOUT_GATE_ARG: ${{ inputs.analysis-args || env.ROLLOUT_GATE_ARG }}
        ROLLOUT_GATE_COMPARE: ${{ inputs.compare || env.ROLLOUT_GATE_COMPARE }}
        ROLLOUT_GATE_PROMETHEUS: ${{ inputs.prometheus || env.ROLLOUT_GATE_PROMETHEUS }}
        ROLLOUT_GATE_PLAN: ${{ inputs.plan || env.ROLLOUT_GATE_PLAN }}
        ROLLOUT_GATE_DEPLOY_COMMAND: ${{ inputs.deploy-command || env.ROLLOUT_GATE_DEPLOY_COMMAND }}
        ROLLOUT_GATE_COMMAND: ${{ inputs.command || env.ROLLOUT_GATE_COMMAND }}
        ROLLOUT_GATE_EXTRA_ARGS: ${{ inputs.extra-args || env.ROLLOUT_GATE_EXTRA_ARGS }}
        ROLLOUT_GATE_CONFIG: ${{ inputs.config || env.ROLLOUT_GATE_CONFIG }}
        ROLLOUT_GATE_NOTIFY: ${{ inputs.notify || env.ROLLOUT_GATE_NOTIFY }}
        ROLLOUT_GATE_HTML_FILE: ${{ inputs.html-file || env.ROLLOUT_GATE_HTML_FILE }}
        ROLLOUT_GATE_KUBECONFIG: ${{ inputs.kubeconfig || env.ROLLOUT_GATE_KUBECONFIG }}
        GATE_REPORTS_DIR: ${{ inputs.reports-dir }}
        GATE_BINARY: ${{ inputs.binary }}
        GATE_VERSION: ${{ inputs.version }}
        GATE_RELEASES_URL: ${{ inputs.releases-url }}
        GATE_ACTION_REPOSITORY: ${{ github.action_repository }}
        GATE_ACTION_REF: ${{ github.action_ref }}
