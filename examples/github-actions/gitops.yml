# Commits a new image for Argo CD to apply, and gates the Application at that commit.
# For Flux, name kustomization/shop in the namespace flux-system.
name: gitops

on:
  workflow_dispatch:
    inputs:
      image:
        description: Image to release, with its tag
        required: true

concurrency: production

permissions:
  contents: write

jobs:
  release:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5

      - name: Connect to the cluster, with permission only to read
        env:
          CONFIG: ${{ secrets.KUBECONFIG }}
        run: install -D -m 600 <(printenv CONFIG) ~/.kube/config

      - name: Commit the new image
        id: commit
        working-directory: clusters/production
        env:
          IMAGE: ${{ inputs.image }}
        run: |
          git config user.name "$GITHUB_ACTOR"
          git config user.email "$GITHUB_ACTOR@users.noreply.github.com"
          kustomize edit set image "web=$IMAGE"
          git commit --all --message "Release $IMAGE"
          git push
          echo "sha=$(git rev-parse HEAD)" >>"$GITHUB_OUTPUT"

      - id: gate
        uses: OWNER/rollout-gate@v0.1.0
        with:
          targets: app/shop
          namespace: argocd
          revision: ${{ steps.commit.outputs.sha }}
          # The commit must also arrive within this time, so keep it above the sync interval.
          progress-deadline: 10m

      - name: Keep the reports
        if: always() && steps.gate.outputs.reports != ''
        uses: actions/upload-artifact@v4
        with:
          name: rollout
          path: ${{ steps.gate.outputs.reports }}

      # The next sync would undo a rollback in the cluster, so the gate refuses to make one.
      - name: Roll back in Git
        if: failure() && contains(fromJSON('["Failed", "DeadlineExceeded"]'), steps.gate.outputs.outcome)
        run: |
          git revert --no-edit HEAD
          git pull --rebase
          git push
