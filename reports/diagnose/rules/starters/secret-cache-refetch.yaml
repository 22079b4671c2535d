# No fault is injected. The releases without the bug are the controls.
builtin: cache-ttl-ignored
