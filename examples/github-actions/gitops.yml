# Commits a new image for Argo CD or Flux to apply. Until they do, the old version is still healthy,
# so expect-image holds the gate until the cluster has the new one.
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
        working-directory: clusters/production
        env:
          IMAGE: ${{ inputs.image }}
        run: |
          git config user.name "$GITHUB_ACTOR"
          git config user.email "$GITHUB_ACTOR@users.noreply.github.com"
          kustomize edit set image "web=$IMAGE"
          git commit --all --message "Release $IMAGE"
          git push

      - id: gate
        uses: OWNER/rollout-gate@v0.1.0
        with:
          targets: deploy/web
          namespace: shop
          expect-image: ${{ inputs.image }}
          # The image must also arrive within this time, so keep it above the sync interval.
          progress-deadline: 10m

      # A rollback in the cluster would be undone by the next sync.
      - name: Roll back in Git
        if: failure() && contains(fromJSON('["Failed", "DeadlineExceeded"]'), steps.gate.outputs.outcome)
        working-directory: clusters/production
        env:
          REVISION: ${{ steps.gate.outputs.rollback-revision }}
        run: |
          if [ -n "$REVISION" ]; then
            # The commit before this one may have been a bad release too, so ask for the image that served.
            image=$(kubectl rollout history --namespace shop deployment/web --revision "$REVISION" \
              --output 'jsonpath={.spec.template.spec.containers[0].image}')
            kustomize edit set image "web=$image"
            git commit --all --message "Restore $image"
          else
            # The image never arrived, or nothing served before it.
            git revert --no-edit HEAD
          fi
          git pull --rebase
          git push
