# Upgrades a Helm release, and gates its hooks and objects. If the release fails, the gate runs `helm rollback` to the
# revision that served before it. A first install has none, so it stays in place for you to look at.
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

      - id: gate
        uses: OWNER/rollout-gate@v0.1.0
        with:
          targets: helm/shop
          namespace: shop
          # Helm gets the gate's cluster and namespace, and needs neither --wait nor --atomic.
          deploy-command: |
            helm
            upgrade
            --install
            shop
            ./chart
            --set-string=image.tag=${{ github.sha }}
          on-failure: rollback

      - name: Keep the reports
        if: always() && steps.gate.outputs.reports != ''
        uses: actions/upload-artifact@v4
        with:
          name: rollout
          path: ${{ steps.gate.outputs.reports }}
