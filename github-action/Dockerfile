ARG IMAGE=registry.example.com/rollout-gate:dev
FROM $IMAGE
# The runner's output files belong to its own user, and an action cannot ask to run as that user.
USER 0:0
ENV GATE_MISSING_PROGRAM_ADVICE="the container action only gates, so drop /github-action from uses: to run with the runner's programs"
# Creates the folder for temporary files, which the base image lacks. The runner sets the real working folder.
WORKDIR /tmp
