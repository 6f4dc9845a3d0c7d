on: push
jobs:
  deploy:
    runs-on: ubuntu-latest
    steps:
      - id: gate
        uses: ACTION
        with: INPUTS
      - if: always()
        env:
          OUTPUTS: ${{ toJSON(steps.gate.outputs) }}
        run: printenv OUTPUTS >"$SEEN"
