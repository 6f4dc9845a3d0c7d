# Applies manifests and gates every workload in them. A bad release is rolled back, and any failure is announced.
name: deploy

on:
  push:
    branches: [main]

# A second deploy would end this gate as Superseded.
concurrency: production

permissions:
  contents: read

jobs:
  deploy:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5

      - name: Connect to the cluster
        env:
          CONFIG: ${{ secrets.KUBECONFIG }}
        run: install -D -m 600 <(printenv CONFIG) ~/.kube/config

      - run: kubectl apply --namespace shop --filename k8s/web.yaml

      - id: gate
        uses: OWNER/rollout-gate@v0.1.0
        with:
          filename: k8s/web.yaml
          namespace: shop
          progress-deadline: 5m
          analysis: k8s/checks/error-rate.yaml
          analysis-args: |
            address=https://prometheus.example.com
            namespace=shop
            name=web

      # These three outcomes blame the release. The others say that it could not be judged, or is not ours any more.
      - name: Roll back
        if: failure() && contains(fromJSON('["Failed", "DeadlineExceeded", "AnalysisFailed"]'), steps.gate.outputs.outcome)
        run: kubectl rollout undo --namespace shop deployment/web

      - name: Notify
        if: failure() && steps.gate.outputs.outcome != ''
        env:
          # The message can quote the cluster, so it goes through a variable and never into the script.
          TEXT: "web: ${{ steps.gate.outputs.outcome }}: ${{ steps.gate.outputs.message }}"
          WEBHOOK_URL: ${{ secrets.WEBHOOK_URL }}
        run: jq --null-input '{text:env.TEXT}' | curl --fail --silent --show-error --json @- "$WEBHOOK_URL"
