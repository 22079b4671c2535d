# The injected fault: the watch of podstall's mock operator stays open and delivers nothing.
builtin: kopf-mute-watch
