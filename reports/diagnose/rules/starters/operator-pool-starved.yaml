# The injected fault: in podstall's mock operator, as many handlers hang as there are threads.
builtin: kopf-pool-exhausted
