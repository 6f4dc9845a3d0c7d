# Takes a release through the clusters of a fleet plan. The kubeconfig has a context for each of them.
# A cluster in which the release fails is rolled back.
name: fleet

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

      - name: Connect to the clusters
        env:
          CONFIG: ${{ secrets.KUBECONFIG }}
        run: install -D -m 600 <(printenv CONFIG) ~/.kube/config

      - id: gate
        uses: OWNER/rollout-gate@v0.1.0
        with:
          plan: k8s/fleet.yaml
          targets: deploy/web
          namespace: shop
          on-failure: rollback
          deploy-command: |
            kubectl
            apply
            --namespace=shop
            --filename=k8s/web.yaml

      - name: Keep the reports
        if: always() && steps.gate.outputs.reports != ''
        uses: actions/upload-artifact@v4
        with:
          name: rollout
          path: ${{ steps.gate.outputs.reports }}
