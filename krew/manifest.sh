#!/usr/bin/env bash
# Prints the Krew manifest of a release, given its version and the address of its files, and checksums.txt as input.
set -euo pipefail

version=$1 url=$2
# Krew takes only a semantic version, which an untagged build lacks.
[[ $version =~ ^v[0-9]+\.[0-9]+\.[0-9]+ ]] || version=v0.0.0-dev

cat <<END
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: rollout-gate
spec:
  version: $version
  homepage: ${url%/releases/*}
  shortDescription: Follow a rollout to a verdict, and say why
  description: |
    Follows a rollout until it is complete, has stalled or has failed, and
    reports the cause, the log and the command that rolls it back.
  platforms:
END

while read -r checksum archive; do
  IFS=_ read -r _ os arch <<<"${archive%%.*}"
  program=rollout-gate
  [[ $os != windows ]] || program+=.exe
  cat <<END
    - selector:
        matchLabels: {os: $os, arch: $arch}
      uri: $url/$archive
      sha256: "$checksum"
      bin: $program
END
done
