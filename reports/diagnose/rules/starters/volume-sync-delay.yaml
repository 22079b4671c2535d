# No fault is injected. In the control, a change to the pod makes the kubelet sync it at once.
builtin: slow-update
