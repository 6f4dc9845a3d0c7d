# Deploys each pull request as a Helm release of its own, and posts the gate's summary as a comment.
# If a later push breaks the preview, the gate rolls it back. The summary can quote the pods' logs.
name: preview

on: pull_request

concurrency: preview-${{ github.event.number }}

permissions:
  contents: read
  pull-requests: write

jobs:
  deploy:
    # A pull request from a fork gets no secrets.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5

      - name: Connect to the cluster
        env:
          CONFIG: ${{ secrets.PREVIEW_KUBECONFIG }}
        run: install -D -m 600 <(printenv CONFIG) ~/.kube/config

      - id: gate
        uses: OWNER/rollout-gate@v0.1.0
        with:
          targets: helm/shop-pr${{ github.event.number }}
          namespace: previews
          deploy-command: |
            helm
            upgrade
            --install
            shop-pr${{ github.event.number }}
            ./chart
            --set-string=image.tag=${{ github.event.pull_request.head.sha }}
          on-failure: rollback

      - name: Keep the reports
        if: always() && steps.gate.outputs.reports != ''
        uses: actions/upload-artifact@v4
        with:
          name: rollout
          path: ${{ steps.gate.outputs.reports }}

      - name: Comment on the pull request
        if: ${{ !cancelled() && steps.gate.outputs.reports != '' }}
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.html_url }}
          REPORTS: ${{ steps.gate.outputs.reports }}
        run: gh pr comment "$PULL_REQUEST" --body-file "$REPORTS/summary.md"
