OPERATOR_RESULTS ?= podstall-results/mysql-lock
MYSQL_LOCK = $(AS_ROOT) bin/podstall run mysql-lock --kubernetes 1.21.2,1.34.3 --trials 10 --parallel 4 --no-evidence --resume \
	--set operator.retryDelay=1s --set symptom.notReadyAfter=25s --set timeout=45s

.PHONY: mysql-lock-rates

mysql-lock-rates: build ## how often mysql-lock reproduces, with and without its fault; run it on a quiet machine
	$(MYSQL_LOCK) --out $(OPERATOR_RESULTS)/hung-holder
	$(MYSQL_LOCK) --out $(OPERATOR_RESULTS)/none --set operator.fault.kind=none
