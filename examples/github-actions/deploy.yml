# Applies a manifest that holds one Deployment, and gates it. A bad release is rolled back to the last revision that
# served, and any failure is announced.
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
          html-file: rollout.html

      # These three outcomes blame the release. The others say that it could not be judged, or is not ours any more.
      # rollback-revision is empty when no revision is known to have served, as on a first deploy.
      - name: Roll back
        if: >-
          failure() && steps.gate.outputs.rollback-revision != ''
          && contains(fromJSON('["Failed", "DeadlineExceeded", "AnalysisFailed"]'), steps.gate.outputs.outcome)
        env:
          REVISION: ${{ steps.gate.outputs.rollback-revision }}
        run: kubectl rollout undo --namespace shop deployment/web --to-revision "$REVISION"

      - name: Keep the report
        if: always() && steps.gate.outputs.outcome != ''
        uses: actions/upload-artifact@v4
        with:
          name: rollout
          path: rollout.html

      - name: Notify
        if: failure() && steps.gate.outputs.outcome != ''
        env:
          # The message can quote the cluster, so it goes through a variable and never into the script.
          TEXT: "web: ${{ steps.gate.outputs.outcome }}: ${{ steps.gate.outputs.message }}"
          WEBHOOK_URL: ${{ secrets.WEBHOOK_URL }}
        run: jq --null-input '{text:env.TEXT}' | curl --fail --silent --show-error --json @- "$WEBHOOK_URL"
