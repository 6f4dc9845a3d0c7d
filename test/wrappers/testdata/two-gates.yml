on: push
jobs:
  deploy:
    runs-on: ubuntu-latest
    steps:
      - id: good
        uses: ACTION
        with:
          binary: ${{ env.BINARY }}
          targets: helm/shop
          on-failure: rollback
          reports-dir: ${{ env.KEPT }}
          deploy-command: |
            helm
            upgrade
            --install
            shop
            ${{ env.GOOD }}
      - id: bad
        uses: ACTION
        with:
          binary: ${{ env.BINARY }}
          targets: helm/shop
          on-failure: rollback
          reports-dir: ${{ env.KEPT }}
          deploy-command: |
            helm
            upgrade
            --install
            shop
            ${{ env.BAD }}
      - if: always()
        env:
          STEPS: ${{ toJSON(steps) }}
        run: printenv STEPS >"$KEPT/steps.json"
