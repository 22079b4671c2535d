when: >-
  One hold of a lock lasts 2 minutes, or outlasts five of a waiter's retries and is still going on. A lock is visible only through its
  waiters: a hung holder with none is `unknown`, with its blocked call.
component: operator
stage: readiness
outranks: [readiness-gate-shut, stuck-terminating]
remedies:
  - name: restart-operator
    who: operator
    do: Restart the operator.
    limit: It clears the state and the evidence with it, and the fault can come back.
  - name: call-deadlines
    who: operator
    do: Give every call that a handler makes a deadline, and bound its retries by the clock.
    limit: It needs a change to the operator. It frees the waiters, but does not heal a pod whose own start hangs.
    set: {operator.callTimeout: 10s}
  - name: lock-expiry
    who: operator
    do: Let the lock expire.
    limit: The old holder may still be at work, so two can overlap.
    set: {operator.lockExpiry: 20s}
sentences:
  age: |
    {{if or .Inferred (not .Created)}}{{atLeast .Age}}{{else}}{{span .Age}}{{end -}}
  lock: |
    {{evidence}}
    {{if .Created}}The lock's owner and creation time stay the same. Its age at the last report was {{exactly .Age}}.
    {{else}}The lock's owner stays the same. This operator does not log its age, so the time is that of the reports.{{end}}
    {{evidence}}
    {{if .Retries}}A waiting handler has been retried {{number .Retries}} times, about every {{span .Interval}}.
    {{else if gt .Reports 1}}The log has {{count .Reports "failure"}} to take it, the last two {{span .Gap}} apart.{{end}}
    {{quote .SelfReport}} {{quote .Line}}
    {{if facts.Operator.PatchWarnings}}{{evidence}} "Patching failed with inconsistencies" is harmless: a pod's status drops
      the fields that kopf adds.{{end}}
    {{template "threads"}} {{template "waits"}}
    {{with and .Retrying (or .Interval .Gap)}}
      {{rulesOut "operator-pool-starved"}} handlers are retried every {{span .}}, which takes a free thread
      {{rulesOut "operator-silent"}} each retry is set off by a watch event, so the watch works
    {{end}}
    {{check}} kubectl get pod {{podArg (or (and .Holder .Holder.Namespace) "") .Owner}} -o jsonpath='{.metadata.annotations}'
  operator-lock-held: |
    {{summary}} {{name .Owner}} {{if not .Ended}}has{{end}} held {{name .Lock}}'s lock in the operator for
    {{template "age" .}}, and the handlers of the other pods {{if .Ended}}kept{{else}}keep{{end}} failing to take it.
    {{template "lock" .}}
    {{evidence}} The owner is only a name: the holder may be the handler for that pod's creation, deletion or events, or one
    for the whole cluster.
    {{if .Nested}}{{with facts.Operator.Retrying}}{{evidence}} A handler is retrying a call by itself, with the lock held:
      the log has {{count .Count "line"}} of that. {{quote .Line}}{{end}}{{end}}
    {{if .Inside}}{{rulesOut "operator-lock-leaked"}} {{name .Owner}}'s own record does not report the lock as busy, so its
      handler has not returned
    {{else if not (or .Ended facts.Operator.Busy)}}{{next}} The holder's own pod (kubectl get pod {{name .Owner}} -o yaml) or
      its log lines would tell a hung call from a leak: an absent or frozen record is a hung call, recurring "retrying
      after" lines are nested retries, and "busy" under its own name is a leak.{{end}}
    {{if not .Ended}}
      {{next}} With MySQL's operator, read MEMBER_STATE in performance_schema.replication_group_members on {{name .Owner}}.
      The likeliest blocked call is monitor_distributed_recovery: a join waits in it with the lock, and without a timeout,
      while the member is RECOVERING. A monitor thread opens the ready gate of any ONLINE member without the lock,
      so if that pod's gate is closed, it never came ONLINE, or the monitor missed it.
      {{if not facts.Operator.Threads}}{{next}} A thread dump names the blocked call. Take it before a restart clears the
        lock: py-spy dump --pid OPERATOR_PID{{end}}
    {{end}}
