#!/bin/bash
# Runs in the guest. As in a login session, podstall shares its cgroup with a shell.
set -euo pipefail

fail() {
	echo "FAIL: $*"
	find . -name '*.log.gz' -printf '\n== %p\n' -exec sh -c 'zcat "$0" | tail -n 5 | cut -c -400' {} \;
	exit 1
}
check() {
	"${@:2}" >/dev/null || fail "$1"
	echo "ok: $1"
}
eventually() {
	for _ in {1..300}; do "$@" && return || sleep 1; done
	return 1
}
host_state() {
	grep -r . /proc/sys/vm/{overcommit_memory,panic_on_oom} /proc/sys/kernel/{panic,panic_on_oops,keys}
	ls /sys/class/net
	find /sys/fs/cgroup /var/tmp -name '*podstall*' -o -name 'kubepods*'
}
unchanged() { [[ $(host_state) == "$before" ]]; }
running() { grep -qsx "$1" /proc/[0-9]*/comm; }
ended() { ! running "$1"; }

(cd .cache/podstall && xargs -L 1 touch -d <~/times)
check "the machine has cgroup v2" test "$(stat -f -c %T /sys/fs/cgroup)" = cgroup2fs
check "systemd is PID 1" grep -x systemd /proc/1/comm
before=$(host_state)

podstall run scenario.yaml --provider local --keep --out run || fail "the scenario runs"
podstall report run --format json >report.json
jq -c '.variants[].versions' report.json
check "both trials are valid and their pods ready" jq -e '[.variants[].trials[] | select(.valid) | .pods[].outcome] == ["ready", "ready"]' report.json

systemctl daemon-reload
check "the kept cluster outlives podstall and a reload of systemd" running kubelet
check "its memory is capped" test -n "$(find /sys/fs/cgroup -name 'podstall-cluster-*' -exec grep -x '[0-9]*' {}/memory.max \;)"
podstall clean --kept
check "clean leaves the machine as it was" eventually unchanged

# Here podstall is alone in a delegated cgroup, and has no need to ask for one.
systemd-run --quiet --scope --collect -p Delegate=yes podstall run scenario.yaml --provider local --out killed &
check "a second run starts" eventually running containerd
kill -9 $!
check "kill -9 ends its cluster" eventually ended containerd
podstall clean
check "clean leaves the machine as it was" eventually unchanged
echo PASS
