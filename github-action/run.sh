#!/usr/bin/env bash
# Finds the gate's binary and becomes it: the one the user named, else a release, else a build of this source.
# The gate's own inputs are ROLLOUT_GATE_* variables, which this script never reads.
set -euo pipefail

source_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
release_tag='^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$'
program=rollout-gate
[[ $RUNNER_OS != Windows ]] || program+=.exe

# Ends the step with the outputs that the gate would have written. No input may be part of the message,
# since the runner takes commands from the log.
finish() {
  local outcome=$1 code=$2 reason=$3 message=$4
  printf '%s\n' "outcome=$outcome" "reason=$reason" "message=$message" "revision=" "rollback-revision=" \
    "rollback=" "exit-code=$code" "duration-seconds=$SECONDS" "reports=" >>"$GITHUB_OUTPUT"
  printf '## %s\n%s\n' "$outcome" "$message" >>"$GITHUB_STEP_SUMMARY"
  echo "::error title=rollout-gate::$message"
  exit "$code"
}

invalid() { finish Invalid 2 InvalidInput "$1"; }
cannot_install() { finish Error 9 InstallFailed "$1"; }

cancel() {
  local job
  for job in $(jobs -p); do kill "$job" 2>/dev/null || true; done
  finish Cancelled "$1" Cancelled "The step was cancelled before the gate started."
}

# Bash puts off a trap until the foreground command has ended, but not while it waits for a job.
interruptible() {
  "$@" &
  wait $!
}

archive_name() {
  local arch
  case $RUNNER_ARCH in
    X64) arch=amd64 ;;
    ARM64) arch=arm64 ;;
    *) echo "Releases are built for X64 and ARM64 runners only." >&2 && return 1 ;;
  esac
  case $RUNNER_OS in
    Linux) echo "rollout-gate_linux_$arch.tar.gz" ;;
    macOS) echo "rollout-gate_darwin_$arch.tar.gz" ;;
    Windows) echo "rollout-gate_windows_$arch.zip" ;;
    *) return 1 ;;
  esac
}

fetch() {
  interruptible curl --fail --silent --show-error --location --globoff --retry 3 --connect-timeout 20 --max-time 300 \
    --output "$work/$2" --url "${GATE_RELEASES_URL:-$GITHUB_SERVER_URL/$GATE_ACTION_REPOSITORY/releases/download}/$1/$2"
}

sha256() {
  if [[ $RUNNER_OS == macOS ]]; then shasum -a 256; else sha256sum; fi | cut -d ' ' -f 1
}

# Returns 1 if the release is not there. One that is there but damaged ends the step.
download() {
  local archive expected
  archive=$(archive_name) && fetch "$1" checksums.txt && fetch "$1" "$archive" || return 1
  # A list written on Windows has CRLF, and a star before each name.
  expected=$(tr -d '\r*' <"$work/checksums.txt" | awk -v name="$archive" '$2 == name { print $1 }')
  [[ -n $expected ]] || cannot_install "checksums.txt of release $1 has no line for $archive."
  [[ $(sha256 <"$work/$archive") == "$expected" ]] || cannot_install "$archive of release $1 does not match its checksum."
  (
    cd "$work" || exit
    if [[ $archive == *.zip ]]; then unzip -q "$archive" "$program"; else tar -xzf "$archive" "$program"; fi
  ) || cannot_install "$archive of release $1 could not be unpacked."
}

build() {
  command -v go >/dev/null ||
    cannot_install "There is no release to download and no Go to build with. Set the version or binary input, or run actions/setup-go first."
  echo "Building rollout-gate from the action's source."
  # The job's Go settings are meant for the job's own code.
  interruptible env CGO_ENABLED=0 GOOS= GOARCH= GOFLAGS= GOWORK=off GOTOOLCHAIN=auto \
    go build -C "$source_dir" -buildvcs=false -ldflags '-s -w' -o "$work/$program" ./cmd/rollout-gate ||
    cannot_install "The action's source did not build."
}

install_gate() {
  if [[ -n $GATE_VERSION ]]; then
    [[ $GATE_VERSION =~ $release_tag ]] || invalid "The version input must look like v1.2.3."
    download "$GATE_VERSION" || cannot_install "Release $GATE_VERSION could not be downloaded for this runner; the log says why."
  elif ! { [[ $GATE_ACTION_REF =~ $release_tag ]] && download "$GATE_ACTION_REF"; }; then
    build
  fi
}

trap 'cancel 130' INT
trap 'cancel 143' TERM

if [[ -n $GATE_BINARY ]]; then
  binary=$(type -P -- "$GATE_BINARY") && [[ -x $binary ]] || invalid "The binary input names no executable file."
else
  work=$(mktemp -d "$RUNNER_TEMP/rollout-gate.XXXXXX") || cannot_install "The runner's temp folder cannot be written."
  install_gate
  binary=$work/$program
fi
# By default a failed exec ends the shell, which would leave no outputs.
shopt -s execfail
set +e
exec -- "$binary" step || cannot_install "The binary cannot run here: it is for another platform, or its folder forbids running programs."
