#!/bin/sh
# Runs a plan with "rollout-gate fleet next", as a pipeline engine would. It needs jq and kubectl.
# A second run with the same manifest carries on from STATE, where a cluster that failed stays failed.
# Unlike "rollout-gate fleet", it does not stop a cluster at the plan's progressDeadline.
set -eu
if [ $# -ne 3 ]; then
	echo "usage: run-waves.sh PLAN STATE MANIFEST" >&2
	exit 2
fi
plan=$1 state=$2 manifest=$3

# The state that another manifest left says nothing about this one.
release=$(cksum <"$manifest")
if [ ! -s "$state" ] || [ "$(jq -r .release "$state")" != "$release" ]; then
	jq -n --arg release "$release" '{version: 1, release: $release, clusters: []}' >"$state"
fi

mark() {
	jq --arg name "$1" --arg status "$2" \
		'.clusters |= map(select(.name != $name)) + [{name: $name, status: $status, lastTransitionTime: (now | todate)}]' \
		"$state" >"$state.new"
	mv "$state.new" "$state"
}

field() { printf '%s' "$decision" | jq -r "$1"; }

# "fleet next" contacts no cluster, so it cannot see one that broke after it passed.
passed_clusters_are_healthy() {
	for name in $(field '.passed[]'); do
		if ! rollout-gate wait --context "$name" -f "$manifest"; then
			mark "$name" Failed
			return 1
		fi
	done
}

while true; do
	decision=$(rollout-gate fleet next --plan "$plan" --state "$state" --release "$release" -o json)
	[ "$(field .outcome)" != Failed ] || break
	passed_clusters_are_healthy || continue
	[ "$(field .outcome)" = Progressing ] || break

	# An engine would start all of .start at once. This script takes the first, and then asks again.
	# A cluster can only be in .running here if an earlier try was killed.
	cluster=$(field '.running[0] // .start[0].name // empty')
	if [ -z "$cluster" ]; then
		sleep "$(field .recheckAfterSeconds)"
		continue
	fi
	mark "$cluster" Progressing
	if kubectl --context "$cluster" apply -f "$manifest" && rollout-gate wait --context "$cluster" -f "$manifest"; then
		mark "$cluster" Succeeded
	else
		mark "$cluster" Failed
	fi
done

field .message
[ "$(field .outcome)" = Succeeded ]
