# Upgrades a Helm release without --wait, and gates the workloads that Helm says belong to it.
# Helm cannot tell which of its revisions served, so the ConfigMap shop-served notes the last one that passed the gate.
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
    env:
      # By default Helm keeps ten revisions, and a few failures would push out the one that served.
      HELM_MAX_HISTORY: 50
    steps:
      - uses: actions/checkout@v5

      - name: Connect to the cluster
        env:
          CONFIG: ${{ secrets.KUBECONFIG }}
        run: install -D -m 600 <(printenv CONFIG) ~/.kube/config

      - name: Upgrade
        id: upgrade
        run: |
          helm upgrade --install --namespace shop --set-string image.tag="$GITHUB_SHA" shop ./chart
          helm get manifest --namespace shop shop >"$RUNNER_TEMP/shop.yaml"
          revision=$(helm get metadata --namespace shop shop --output json | jq .revision)
          echo "revision=$revision" >>"$GITHUB_OUTPUT"
          if [ "$revision" = 1 ]; then
            # This is a first install, so any note is from a release that was uninstalled.
            kubectl delete configmap --namespace shop shop-served --ignore-not-found
          fi

      - id: gate
        uses: OWNER/rollout-gate@v0.1.0
        with:
          filename: ${{ runner.temp }}/shop.yaml
          namespace: shop

      - name: Note the revision that served
        env:
          REVISION: ${{ steps.upgrade.outputs.revision }}
        run: |
          kubectl create configmap shop-served --from-literal revision="$REVISION" --dry-run=client --output yaml |
            kubectl apply --namespace shop --filename -

      - name: Roll back
        if: failure() && contains(fromJSON('["Failed", "DeadlineExceeded"]'), steps.gate.outputs.outcome)
        run: |
          served=$(kubectl get configmap --namespace shop shop-served --ignore-not-found --output 'jsonpath={.data.revision}')
          if [ -n "$served" ]; then
            helm rollback --namespace shop shop "$served"
          else
            echo "No revision has passed the gate yet, so nothing is rolled back."
          fi
