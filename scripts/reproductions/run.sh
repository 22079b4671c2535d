#!/bin/bash
# Usage: scripts/reproductions/run.sh [SECTION...]
# Runs the public reports of each section of docs/case-studies/reproductions.md, and rewrites its table.
# Each report has its own run folder. A finished one is not run again: remove it to take new trials.
set -euo pipefail
cd "$(dirname "$0")/../.."
out=${REPRODUCTIONS:-podstall-results/reproductions}

declare -A reports=(
	[kubelet]="pvc-queue namespace-per-pod watchlist-bookmark subpath-churn"
	[cache]="immutable-recreated immutable-rollout slow-update terminating-claim frozen-while-terminating
		cache-ttl-ignored deleted-secret-restart delete-while-mounting token-not-registered token-no-space
		repeated-pull-secret poststart-never-ready restart-unready"
	[injected]="stale-watch idle-pull-secret too-large-resource-version"
	[operator]="kopf-hung-handler kopf-pool-exhausted kopf-mute-watch kopf-worker-limit mysql-stuck-finalizer"
)

for section in ${*:-kubelet cache injected operator}; do
	folders=()
	for report in ${reports[$section]:?is not a section; use one of: ${!reports[*]}}; do
		folders+=("$out/$report")
		# Exit code 4 means that trials were invalid or not run, which the table shows.
		scripts/as-root bin/podstall run "$report" --parallel "${PARALLEL:-1}" --out "$out/$report" --resume || [ $? = 4 ]
	done
	go run ./scripts/reproductions table docs/case-studies/reproductions.md "$section" "${folders[@]}"
done
