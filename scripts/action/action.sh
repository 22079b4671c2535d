#!/usr/bin/env bash
# The steps of action.yml. Its inputs arrive as variables, and are never evaluated.
#
#   action.sh plan|build|gate
set -euo pipefail

source=$(cd "$(dirname "$0")/../.." && pwd)
home=$RUNNER_TEMP/podstall
program=$home/bin/podstall

artifact=${NAME:-podstall}
if [[ -n ${SHARD-} ]]; then
	artifact+=-shard-${SHARD%/*}
fi
results=$home/results/$artifact

command=compare
if [[ -n ${OLD-}${NEW-} ]]; then
	command=upgrade
elif [[ -n ${SCENARIO-} ]]; then
	command=run
fi

# GitHub's runners come with conda, which podstall would try first. The projects' own downloads need no solver.
if [[ ${RUNNER_ENVIRONMENT-} == github-hosted ]]; then
	export PODSTALL_SOURCES=${PODSTALL_SOURCES:-upstream,apt,go,conda}
fi

refuse() {
	echo "::error::$1"
	exit 2
}

digest() { sha256sum | cut -c1-16; }

# plan names the folders and the keys of the caches.
plan() {
	[[ $artifact =~ ^[A-Za-z0-9][A-Za-z0-9._-]*$ ]] || refuse "name takes letters, digits, dots and dashes, and shard a part such as 1/4"
	[[ $command != upgrade || -n $OLD && -n $NEW && -z $SHARD ]] || refuse "an upgrade needs both old and new, and takes no shard"
	[[ -n $SCENARIO || -z $SHARD ]] || refuse "a shard needs a scenario; leave both out in the job that judges the shards"
	local code
	code=$(cd "$source" && find . -type f ! -path './.git/*' ! -path './bin/*' -print0 | LC_ALL=C sort -z | xargs -0 sha256sum | digest)
	{
		echo "command=$command"
		echo "program=$program"
		echo "binaries=${PODSTALL_CACHE:-$HOME/.cache/podstall}/binaries"
		echo "results=$results"
		echo "artifact=$artifact"
		echo "go=$(sed -n 's/^go //p' "$source/go.mod")"
		echo "source=$code"
		echo "request=$({ echo "$code $OLD $NEW $SCENARIO $ARGS ${PODSTALL_SOURCES-}"; [[ ! -f $SCENARIO ]] || cat -- "$SCENARIO"; } | digest)"
	} >>"$GITHUB_OUTPUT"
}

build() {
	CGO_ENABLED=0 go build -C "$source" -trimpath -buildvcs=false -ldflags '-s -w' -o "$program" ./cmd/podstall
}

# gate tests the upgrade, runs the scenario or judges the shards, and ends with podstall's exit code.
gate() {
	local podstall=${BINARY:-$program} code=0 args
	# xargs honours quotes, and expands nothing.
	xargs -r printf '%s\0' <<<"$ARGS" >"$RUNNER_TEMP/podstall-args" || refuse "args has a quote that is not closed"
	mapfile -d '' args <"$RUNNER_TEMP/podstall-args"
	mkdir -p "$results"

	if [[ $command == upgrade ]]; then
		# It writes summary.md itself.
		"$source/scripts/as-root" "$podstall" upgrade --out "$results" "$OLD" "$NEW" ${SCENARIO:+"$SCENARIO"} "${args[@]}" || code=$?
	elif [[ $command == run ]]; then
		# The shards of a run must have one seed.
		"$source/scripts/as-root" "$podstall" run --seed "$GITHUB_RUN_NUMBER" ${SHARD:+--shard "$SHARD"} "${args[@]}" --out "$results" -- "$SCENARIO" || code=$?
		if [[ -z $SHARD && -f $results/run.json ]]; then
			"$podstall" report "$results" --format markdown >"$home/summary.md" || true
		fi
	else
		"$podstall" compare "$results" "${args[@]}" --format markdown >"$home/summary.md" || code=$?
		if "$podstall" report "$results" --format html >"$home/report.html"; then
			mv "$home/report.html" "$results"
		fi
	fi

	if [[ -s $home/summary.md ]]; then
		mv "$home/summary.md" "$results"
	fi
	if [[ -s $results/summary.md ]]; then
		cat "$results/summary.md" >>"$GITHUB_STEP_SUMMARY"
	elif ((code != 0)); then
		echo "podstall ended with exit code $code; the step's log says why." >>"$GITHUB_STEP_SUMMARY"
	fi
	echo "exit-code=$code" >>"$GITHUB_OUTPUT"
	return "$code"
}

case ${1-} in
plan) plan ;;
build) build ;;
gate) gate ;;
*) refuse "usage: action.sh plan|build|gate" ;;
esac
