# The injected fault: the kubelet is restarted.
builtin: restart-unready
