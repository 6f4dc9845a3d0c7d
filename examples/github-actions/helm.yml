# Upgrades a Helm release without --wait, and gates the workloads that Helm says belong to it.
name: helm

on:
  push:
    branches: [main]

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

      - name: Upgrade
        run: |
          helm upgrade --install --namespace shop --set-string image.tag="$GITHUB_SHA" shop ./chart
          helm get manifest --namespace shop shop >"$RUNNER_TEMP/shop.yaml"

      - id: gate
        uses: OWNER/rollout-gate@v0.1.0
        with:
          filename: ${{ runner.temp }}/shop.yaml
          namespace: shop

      - name: Roll back
        if: failure() && contains(fromJSON('["Failed", "DeadlineExceeded"]'), steps.gate.outputs.outcome)
        run: helm rollback --namespace shop shop
