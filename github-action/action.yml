name: rollout-gate in a container
description: Follow a Kubernetes rollout to a verdict. It only gates, since its image has no Helm or kubectl. To deploy too, use the root action.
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
    description: What to do when the release fails. One of `report` (the default) or `rollback`, which restores the last revision that served. A Helm release needs the root action.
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
    description: Command that deploys, one word per line. The default image has no program to run, so use the root action.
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
    description: Kubeconfig file, which must lie in the workspace or the runner's temp folder. By default `KUBECONFIG`.
  # Only an input's default can read these paths, and the runner would rewrite a value that starts with one.
  runner-folders:
    description: Leave this unset. It tells the container where its mounted folders are on the runner.
    default: |
      RUNNER_TEMP=${{ runner.temp }}
      GITHUB_WORKSPACE=${{ github.workspace }}

outputs:
  outcome:
    description: How the run ended, such as `Succeeded`, `Failed` or `DeadlineExceeded`.
  reason:
    description: The cause in one word, such as `CrashLoopBackOff`.
  message:
    description: The cause in a sentence, for people.
  revision:
    description: The revision that was judged.
  rollback-revision:
    description: The revision to restore after a failure, as `kubectl rollout undo --to-revision` or `helm rollback` takes it. Empty if there is none.
  rollback:
    description: How the gate's own rollback ended. One of `done`, `failed` or `refused`, or empty if there was none.
  exit-code:
    description: The gate's exit code.
  duration-seconds:
    description: How long the run took.
  reports:
    description: The folder that holds this step's `result.json`, `summary.md`, `junit.xml` and `report.html`.

runs:
  using: docker
  image: Dockerfile
  args: [step]
  env:
    ROLLOUT_GATE_TARGETS: ${{ inputs.targets }}
    ROLLOUT_GATE_SELECTOR: ${{ inputs.selector }}
    ROLLOUT_GATE_FILENAME: ${{ inputs.filename }}
    ROLLOUT_GATE_NAMESPACE: ${{ inputs.namespace }}
    ROLLOUT_GATE_CONTEXT: ${{ inputs.context }}
    ROLLOUT_GATE_PROGRESS_DEADLINE: ${{ inputs.progress-deadline }}
    ROLLOUT_GATE_TIMEOUT: ${{ inputs.timeout }}
    ROLLOUT_GATE_ON_PAUSE: ${{ inputs.on-pause }}
    ROLLOUT_GATE_ON_FAILURE: ${{ inputs.on-failure }}
    ROLLOUT_GATE_EXPECT_IMAGE: ${{ inputs.expect-image }}
    ROLLOUT_GATE_REVISION: ${{ inputs.revision }}
    ROLLOUT_GATE_RULES: ${{ inputs.rules }}
    ROLLOUT_GATE_ANALYSIS: ${{ inputs.analysis }}
    ROLLOUT_GATE_ARG: ${{ inputs.analysis-args }}
    ROLLOUT_GATE_COMPARE: ${{ inputs.compare }}
    ROLLOUT_GATE_PROMETHEUS: ${{ inputs.prometheus }}
    ROLLOUT_GATE_PLAN: ${{ inputs.plan }}
    ROLLOUT_GATE_DEPLOY_COMMAND: ${{ inputs.deploy-command }}
    ROLLOUT_GATE_COMMAND: ${{ inputs.command }}
    ROLLOUT_GATE_EXTRA_ARGS: ${{ inputs.extra-args }}
    ROLLOUT_GATE_CONFIG: ${{ inputs.config }}
    ROLLOUT_GATE_NOTIFY: ${{ inputs.notify }}
    ROLLOUT_GATE_HTML_FILE: ${{ inputs.html-file }}
    ROLLOUT_GATE_KUBECONFIG: ${{ inputs.kubeconfig }}
    GATE_REPORTS_DIR: ${{ inputs.reports-dir }}
    GATE_RUNNER_FOLDERS: ${{ inputs.runner-folders }}
