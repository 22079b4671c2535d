# No fault is injected. The releases without the bug are the controls.
builtin: secret-stall
