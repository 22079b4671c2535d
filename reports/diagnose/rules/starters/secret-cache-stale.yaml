# The injected fault: the kubelet's watches of secrets stay open and deliver nothing.
builtin: stale-watch
