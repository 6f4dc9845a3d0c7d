# Applies a manifest that holds one Deployment, and gates it. The gate rolls a bad release back to the last revision
# that served, and any failure is announced. The account needs what `kubectl apply` does, and the Roles in docs/rbac.md.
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

      - id: gate
        uses: OWNER/rollout-gate@v0.1.0
        with:
          filename: k8s/web.yaml
          namespace: shop
          deploy-command: |
            kubectl
            apply
            --filename=k8s/web.yaml
          on-failure: rollback
          progress-deadline: 5m
          analysis: k8s/checks/error-rate.yaml
          analysis-args: |
            address=https://prometheus.example.com
            namespace=shop
            name=web

      - name: Keep the reports
        if: always() && steps.gate.outputs.reports != ''
        uses: actions/upload-artifact@v4
        with:
          name: rollout
          path: ${{ steps.gate.outputs.reports }}

      - name: Notify
        if: failure()
        env:
          # The message can quote the cluster, so it goes through a variable and never into the script.
          TEXT: >-
            ${{ steps.gate.outputs.outcome || 'Failed before the gate' }}: ${{ steps.gate.outputs.message }}
            (rollback: ${{ steps.gate.outputs.rollback || 'none' }})
          WEBHOOK_URL: ${{ secrets.WEBHOOK_URL }}
        run: jq --null-input '{text:env.TEXT}' | curl --fail --silent --show-error --json @- "$WEBHOOK_URL"
