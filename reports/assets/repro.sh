#!/usr/bin/env bash
# Usage: ./repro.sh VARIANT-FOLDER
#
# Makes a kind cluster, carries out the folder's plan.txt, times the pods, and removes the cluster.
# It needs kind, kubectl, and docker or podman. The plan is data: no part of it is run as a command.
#
#   NODE_IMAGE=IMAGE     Use this node image, such as one from `kind build node-image`.
#   USE_KUBECONFIG=FILE  Use this cluster, with the versions and settings that it has. The namespaces
#                        are removed at the end, but changes to the labels of its nodes stay.
#   LOGS=FOLDER          Search all of the logs here, if the nodes are not kind's containers.
#
# Exit code: 0 the symptom did not show, 1 it showed, 2 the script could not start, 3 it cannot tell.
set -euf -o pipefail
export LC_ALL=C
[[ $# == 1 && -f $1/plan.txt ]] || { sed -n '2,12s/^# \{0,1\}//p' "$0" >&2; exit 2; }
variant=$1 work=$(mktemp -d) cluster='' used='' groups='' code=2 nodes=()
engine=${KIND_EXPERIMENTAL_PROVIDER:-$(command -v docker || echo podman)}
ours='podstall(-[0-9]+)?'
touch "$work"/{trace,due,done,doubts,failures}

plan() { sed -n "s/^$1 //p" "$variant/plan.txt"; }
now() { echo "${EPOCHREALTIME:-$SECONDS}"; } # bash before 5.0 has only whole seconds
die() { echo "$*" >&2; exit; }
# After a doubt, the run can show that the symptom is there, but not that it is absent.
doubt() { echo "$*" >>"$work/doubts"; }
fail() { echo "$*" >>"$work/failures"; }

# spawn runs a command in a process group of its own, so that clean_up can end all of it.
spawn() { set -m; "$@" </dev/null & set +m; groups+=" -$!"; disown; }

clean_up() {
	set +e
	for group in $groups; do kill -- "$group" 2>/dev/null; done
	if [[ $cluster ]]; then
		kind delete cluster --name "$cluster"
	elif [[ $used ]]; then
		kubectl delete -f "$variant/setup.yaml" --ignore-not-found --wait=false >/dev/null
	fi
	rm -rf "$work"
	exit "$code"
}
trap clean_up EXIT

make_cluster() {
	local release image=${NODE_IMAGE-} node
	release=$(plan kubernetes) kubelet=$(plan kubelet)
	[[ ! $kubelet || -f $kubelet ]] || die "This variant has a kubelet of its own. Put that Linux program at $kubelet."
	# kind.yaml names one image for each minor release, but a bug may be in only one patch release.
	if [[ ! $image && $release == *.*.* ]] && ! grep -qF "node:v$release@" "$variant/kind.yaml"; then
		image=docker.io/kindest/node:v$release
		"$engine" image inspect "$image" &>/dev/null || "$engine" pull "$image" ||
			kind build node-image --type release --image "$image" "v$release"
	fi
	export KUBECONFIG=$work/kubeconfig
	cluster=repro-$$-$RANDOM
	kind create cluster --name "$cluster" --config "$variant/kind.yaml" ${image:+--image "$image"}
	for node in ${kubelet:+$(kind get nodes --name "$cluster")}; do
		"$engine" exec -i "$node" install /dev/stdin /usr/bin/kubelet <"$kubelet"
		"$engine" exec "$node" systemctl restart kubelet
	done
}

# warm_up pulls the image on each node, so that neither a pull nor a broken cluster looks like the symptom.
warm_up() {
	kubectl wait nodes --all --for condition=Ready --timeout 5m >/dev/null
	kubectl create -n podstall -f - >/dev/null <<-EOF
		{"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": {"name": "warm-up"}, "spec": {
		 "selector": {"matchLabels": {"app": "warm-up"}}, "template": {"metadata": {"labels": {"app": "warm-up"}},
		 "spec": {"terminationGracePeriodSeconds": 1, "automountServiceAccountToken": false,
		  "containers": [{"name": "main", "image": "$(plan image)", "command": ["sleep", "3600"]}]}}}}
	EOF
	until kubectl get pods -n podstall -o name | grep . >/dev/null; do
		((SECONDS < $1)) || die "No node takes a pod."
		sleep 1
	done
	kubectl rollout status -n podstall daemonset/warm-up --timeout 5m >/dev/null || die "A plain pod did not start."
	# What is logged of these pods must not pass for the symptom.
	kubectl delete -n podstall daemonset/warm-up --cascade=foreground --timeout 5m >/dev/null
	kubectl delete -n podstall events --all --wait=false >/dev/null
}

# watch_pods adds a line to the trace for each change: TIME TYPE UID BATCH NAMESPACE NAME PHASE WORD...
watch_pods() {
	# shellcheck disable=SC2016 # the variables are the template's
	local line template='{{define "container"}}
		{{- if or .state.running .state.terminated .lastState.terminated}} {{.name}}:started{{end}}
		{{- if .ready}} {{.name}}:ready{{end}}
		{{- if or .state.terminated .lastState.terminated}} {{.name}}:exited exited{{end}}
		{{- with .state.terminated}} {{$.name}}:exitCode={{.exitCode}}{{end}}
		{{- with .state.waiting}} {{$.name}}:waiting={{.reason}}{{end}}
		{{- if .restartCount}} {{.name}}:restarts={{.restartCount}}{{end}}{{end}}
		{{- .type}} {{with .object}}{{with .metadata}}{{.uid}} {{index .labels "podstall/batch"}}
		{{- ""}} {{.namespace}} {{.name}}{{end}} {{.status.phase}}{{with .status.reason}} reason={{.}}{{end}}
		{{- if .spec.nodeName}} scheduled{{end}}
		{{- $started := .status.containerStatuses}}{{range .status.containerStatuses}}
		{{- if not (or .state.running .state.terminated .lastState.terminated)}}{{$started = false}}{{end}}{{end}}
		{{- if $started}} started{{end}}
		{{- range .status.conditions}}{{if eq .type "Ready"}}{{if eq .status "True"}} ready{{end}}
		{{- if eq (print .reason) "PodCompleted"}} completed{{end}}{{end}}{{end}}
		{{- if .metadata.deletionTimestamp}} deleting{{end}}
		{{- range .status.initContainerStatuses}}{{template "container" .}}{{end}}
		{{- range .status.containerStatuses}}{{template "container" .}}{{end}}{{end}} {{"\n"}}'
	kubectl get pods -A -l podstall/batch --watch --output-watch-events -o go-template="$template" |
		while IFS= read -r line; do echo "${EPOCHREALTIME:-$SECONDS} $line"; done >>"$work/trace" || true
	fail "The watch of the pods broke."
}

# pods [NAME=VALUE...] PROGRAM reads the plan and the trace, and then runs an awk program on what it found.
# value[QUANTITY, POD] is a time or a count, and final[QUANTITY, POD] says that it is no lower bound.
pods() {
	awk -v now="$(now)" -v launch="$launch" -v ours="^$ours\$" '
		function has(word) { return index($0, " " word " ") }
		function stop(q, from) { if (!final[q, p]) { final[q, p] = 1; value[q, p] = $1 - from } }
		NR == FNR { if ($1 == "batch") planned[$2] = $3; if ($1 == "limit" && $3 >= limit[$2]) limit[$2] = $3; next }
		$5 !~ ours { next }
		!($3 in number) { number[$3] = ++n; born[n] = $1; batch[n] = $4; space[n] = $5; name[n] = $6; seen[$4]++ }
		{
			p = number[$3]; ended[p] = $7 == "Succeeded" || $7 == "Failed"; unpulled[p] = /=(Err|Invalid)?Image/
			if (!(p in left) && (has("deleting") || $2 == "DELETED")) left[p] = $1
			if ($2 == "DELETED") stop("deleted", left[p])
			if (has("started") || has("ready")) stop("started", born[p])
			if (has("ready") || $7 == "Succeeded") stop("ready", born[p])
			if (ready[p] && !has("ready") && !has("completed") && !(p in left)) value["readyFlips", p]++
			ready[p] = has("ready"); final["readyFlips", p] = final["ready", p]
			restarts = 0
			for (i = 8; i <= NF; i++) if (split($i, part, ":restarts=") == 2) restarts += part[2]
			if (restarts > value["restarts", p]) value["restarts", p] = restarts
			final["restarts", p] = final["started", p]
		}
		END {
			for (p = 1; p <= n; p++) {
				waited = (p in left ? left[p] : now) - born[p]
				if (!final["started", p]) value["started", p] = waited
				if (!final["ready", p]) value["ready", p] = waited
				if (p in left && !final["deleted", p]) value["deleted", p] = now - left[p]
			}
			'"${*: -1}"'
		}' "${@:1:$#-1}" "$variant/plan.txt" "$work/trace"
}

# happened BATCH/EVENT is true once one pod of the batch has shown the event, or all have been ready.
happened() {
	case $1 in
	launch) ;;
	*/allReady) pods of="${1%/*}" 'for (p in batch) k += batch[p] == of && final["ready", p]; exit k < planned[of]' ;;
	*) awk -v of="${1%/*}" -v word=" ${1#*/} " '$4 == of && index($0, word) { k++ } END { exit !k }' "$work/trace" ;;
	esac
}

# on_pods ACTION BATCH GRACE [POD...] acts on pods, by their names or their places in order of creation.
on_pods() {
	local action=$1 of=$2 grace=$3 picked space name force='' tries=0
	shift 3
	until picked=$(pods of="$of" grace="$grace" wanted="$*" '
		count = split(wanted, want, " ")
		for (p = 1; p <= n; p++) if (batch[p] == of && !final["deleted", p] && (grace >= 0 || !(p in left))) {
			picks = !count
			for (i in want) picks += want[i] == place + 0 || index(name[p] "-", want[i] "-") == 1
			if (picks) { print space[p], name[p]; k++ }
			place++
		}
		exit !k || k < count'); do
		((tries++ < 50)) || { doubt "$action did not find its pods."; return; }
		sleep 0.2
	done
	[[ $grace != 0 ]] || force=--force
	while read -r space name; do
		case $action in
		delete-pods) kubectl delete pod -n "$space" "$name" --wait=false --grace-period "$grace" $force ;;
		touch-pods) kubectl annotate pod -n "$space" "$name" --overwrite "podstall/touched=$(now)" ;;
		evict-pods) evict policy/v1 2>/dev/null || evict policy/v1beta1 ;;
		esac || fail "$action failed on $name." &
	done <<<"$picked"
	wait
}

evict() {
	kubectl create --raw "/api/v1/namespaces/$space/pods/$name/eviction" -f - <<-EOF
		{"apiVersion": "$1", "kind": "Eviction", "metadata": {"name": "$name"},
		 "deleteOptions": {"gracePeriodSeconds": ${grace/-1/null}}}
	EOF
}

# revised FILE KIND prints the objects with new content.
revised() {
	local content patch
	content="{\"data\": \"revision $(now)\"}"
	patch="{\"stringData\": $content}"
	[[ $2 != configMaps ]] || patch="{\"data\": $content, \"binaryData\": {\"data\": null}}"
	kubectl patch --local -f "$variant/$1" --type merge -p "$patch" -o json
}

# on_nodes ACTION NODE ARGUMENT... acts on node-N, or on all.
on_nodes() {
	local action=$1 wanted=$2 node i=0 found=1
	shift 2
	for node in "${nodes[@]}"; do
		[[ $wanted == all || $wanted == "node-$((i += 1))" ]] || continue
		found=0
		case $action in
		label-node) kubectl label node "$node" --overwrite -- "$@" ;;
		kill) "$engine" exec "$node" systemctl kill --kill-who main --signal KILL "$1" &&
			"$engine" exec "$node" systemctl stop "$1" ;;
		stop | start) "$engine" exec "$node" systemctl "$action" "$1" ;;
		esac || fail "$action $* failed on $node." &
	done
	wait
	return $found
}

act() {
	case $1 in
	create) kubectl create -f "$variant/pods.yaml" --validate=false -l "$2" ;;
	delete-pods | evict-pods | touch-pods) (on_pods "$@") ;;
	label-node | stop | kill | start) (on_nodes "$@") ;;
	delete-objects) kubectl delete -f "$variant/$2" --ignore-not-found --wait=false ;;
	update-objects) revised "$2" "$3" | kubectl replace --validate=false -f - ;;
	create-objects) revised "$2" "$3" | kubectl create --validate=false -f - ;;
	recreate-objects) act delete-objects "$2" && act create-objects "$2" "$3" ;;
	wait) ;;
	*) false ;;
	esac >/dev/null </dev/null || fail "The step \"$*\" failed."
}

# follow ORIGIN carries out the lines "after ORIGIN SECONDS ACTION ARGUMENT...", in order.
follow() {
	local steps timers=() i=0 from step
	steps=$(awk -v origin="$1" '$1 == "after" && $2 == origin' "$variant/plan.txt" | cut -d ' ' -f 3-)
	until happened "$1"; do sleep 0.2; done
	from=$SECONDS
	# All timers start now, so that a slow step does not move the later ones.
	while read -ra step; do
		sleep "${step[0]}" &
		timers+=($!)
		echo $((from + ${step[0]%.*} + 1)) >>"$work/due"
	done <<<"$steps"
	while read -ra step; do
		wait "${timers[i++]}" || true
		echo "$((SECONDS - launched)) s: ${step[*]:1}"
		[[ ${step[1]} == start ]] || ((SECONDS <= from + ${step[0]%.*} + 3)) || doubt "\"${step[*]:1}\" was late."
		if [[ ${step[1]} == create ]]; then act "${step[@]:1}" & else act "${step[@]:1}"; fi
	done <<<"$steps"
	wait
	echo $SECONDS >>"$work/due"
	echo "$1" >>"$work/done"
}

# limits prints present, absent or unknown. A time within the clock's error of its limit is unknown.
limits() {
	pods need="$(plan matches)" of="$(plan among)" error="$([[ ${EPOCHREALTIME-} ]] && echo 0 || echo 1)" '
		verdict = "present"
		for (q in limit) {
			over = open = under = 0; slack = q ~ /^(readyFlips|restarts)$/ ? 0 : error
			for (b in planned) if ((of == "" || b == of) && seen[b] < planned[b]) open += planned[b] - seen[b]
			for (p in batch) if ((of == "" || batch[p] == of) && (q != "deleted" || p in left)) {
				if (value[q, p] > limit[q] + slack && !unpulled[p]) over++
				else if (final[q, p] && value[q, p] <= limit[q] - slack) under++
				else open++
			}
			if (over >= need) continue
			if (under && over + open < need) verdict = "absent"
			else if (verdict == "present") verdict = "unknown"
		}
		print verdict'
}

# logged prints present, absent or unknown for the symptom's text.
logged() {
	local node without=absent since=$((SECONDS - launched + 1))s
	{
		kubectl get events -A -o jsonpath='{range .items[*]}{.metadata.namespace} {.message}{"\n"}{end}' |
			sed -nE "s/^$ours //p" || without=unknown
		if [[ ${LOGS-} ]]; then
			grep -rh '' "$LOGS" || without=unknown
		else
			kubectl logs -n kube-system -l tier=control-plane --tail=-1 --since "$since" || without=unknown
			for node in "${nodes[@]}"; do
				"$engine" exec "$node" journalctl -u kubelet -u containerd --since "-$since" || without=unknown
			done
		fi
	} >"$work/logs"
	if grep -a -m 1 -F -e "$(plan log)" "$work/logs" >&2; then echo present; else echo $without; fi
}

if [[ ${USE_KUBECONFIG-} ]]; then export KUBECONFIG=$USE_KUBECONFIG; else make_cluster; fi
taken=$(kubectl get namespaces -o name)
! grep -Ex "namespace/$ours" <<<"$taken" || die "That namespace exists already. Delete it, or wait until it is gone."
spawn watch_pods
used=yes
kubectl apply --server-side -f "$variant/setup.yaml" >/dev/null
for file in $(plan withhold); do kubectl delete -f "$variant/$file" --ignore-not-found >/dev/null; done
warm_up $((SECONDS + 120))
for selector in '!node-role.kubernetes.io/control-plane' ''; do
	((${#nodes[@]})) || read -ra nodes <<<"$(kubectl get nodes -l "$selector" -o jsonpath='{.items[*].metadata.name}')"
done
echo "The scenario ran on Kubernetes $(plan kubernetes). This cluster has:"
kubectl get nodes -o 'custom-columns=NODE:.metadata.name,KUBELET:..kubeletVersion,RUNTIME:..containerRuntimeVersion'

code=3 launch=$(now) launched=$SECONDS calm=$SECONDS
echo $SECONDS >"$work/due"
origins=$(plan after | cut -d ' ' -f 1 | sort -u)
for origin in $origins; do spawn follow "$origin"; done
finished() { [[ $(sort "$work/done") == "$origins" ]]; }
# The run ends at the timeout or, after the last step, when the symptom is certain or all has been calm for 10 s.
# A count can still rise while all is calm, so it is watched until the timeout.
while sleep 1 && [[ ! -s $work/failures ]] && ((SECONDS < calm + 10)) &&
	((SECONDS <= $(sort -n "$work/due" | tail -n 1) + $(plan timeout) + 2)); do
	finished || { calm=$SECONDS && continue; }
	[[ ! $(plan limit) || $(plan log) || $(limits) != present ]] || break
	pods '
		k = "readyFlips" in limit || "restarts" in limit
		for (b in planned) k += seen[b] < planned[b]
		for (p in batch) k += p in left ? !final["deleted", p] : !ready[p] && !ended[p]
		exit k > 0' || calm=$SECONDS
done
finished || doubt "The run ended before all launches and steps were done."
# A stall that kept the steps from running is not the one that they provoke.
for origin in $(plan after | awk '$3 != "create" { print $1 }' | sort -u); do
	happened "$origin" || fail "The steps that wait for $origin did not take place."
done

echo
awk -v launch="$launch" -v ours="^$ours\$" '$5 ~ ours {
	time = $1 - launch; pod = $3; $1 = $2 == "DELETED" ? "gone:" : ""; $2 = $3 = $4 = $5 = ""; gsub(/ +/, " ")
	if (last[pod] != $0) printf "%7.1f s %s\n", time, last[pod] = $0 }' "$work/trace"
pods '
	split("started ready deleted", column, " ")
	printf "\n%-30s %9s %9s %9s %11s %9s\n", "POD", "STARTED", "READY", "DELETED", "READYFLIPS", "RESTARTS"
	for (p = 1; p <= n; p++) {
		printf "%-30s", name[p]
		for (i = 1; i <= 3; i++) {
			q = column[i]; time = sprintf("%s%.1f s", final[q, p] ? "" : "> ", value[q, p])
			printf " %9s", q != "deleted" || p in left ? time : "-"
		}
		printf " %11d %9d\n", value["readyFlips", p], value["restarts", p]
	}
	print ""'

verdict=$(limits)
if [[ $(plan log) && $verdict != absent ]]; then verdict+=-$(logged); fi
cat "$work/failures" "$work/doubts"
if [[ -s $work/failures ]]; then
	echo "CANNOT TELL: the plan was not carried out."
elif [[ ! $(plan limit)$(plan log) ]]; then
	echo "MEASURED: the scenario has no symptom. Compare these times with those of the other variants."
	[[ -s $work/doubts ]] || code=0
elif [[ $verdict == present || $verdict == present-present ]]; then
	echo "REPRODUCED: the symptom showed. Expected: $(plan expected)"
	code=1
elif [[ $verdict == *absent && ! -s $work/doubts ]]; then
	echo "NOT REPRODUCED: the symptom did not show. Expected: $(plan expected)"
	code=0
else
	echo "CANNOT TELL: a pod, a step or a log is missing, or a time is too close to its limit."
fi
