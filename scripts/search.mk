# The library of public reports. Each has a run folder of its own, and a finished
# one is not run again: remove it to take new trials.
REPORTS = pvc-queue namespace-per-pod watchlist-bookmark subpath-churn idle-pull-secret \
	kopf-hung-handler kopf-pool-exhausted kopf-mute-watch mysql-stuck-finalizer
REPRODUCTIONS ?= podstall-results/reproductions
PARALLEL ?= 1

.PHONY: reproductions

# Exit 4 means trials that were invalid or not run, which the table shows.
reproductions: build ## run the library of public reports and write its table
	for report in $(REPORTS); do \
		$(AS_ROOT) bin/podstall run $$report --parallel $(PARALLEL) --out $(REPRODUCTIONS)/$$report --resume || [ $$? = 4 ] || exit; \
	done
	go run -trimpath ./scripts/reproductions docs/reproductions.md $(addprefix $(REPRODUCTIONS)/,$(REPORTS))
