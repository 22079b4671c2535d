# The flags of `make build`, so that its compiled packages are used again.
TESTBED_ENV = $(TEST_ENV) CGO_ENABLED=0 GOFLAGS=-trimpath
KIND_TEST = $(TESTBED_ENV) go test -exec $(CURDIR)/scripts/kind/run.sh -tags kind -count 1 -v ./harness/internal/cluster/kind

.PHONY: test-kind bench-kind test-cgroupv2

test-kind: ## the kind provider, on a private Docker engine and a node image built from Debian's packages
	$(KIND_TEST) -timeout 20m

bench-kind: ## kind's time to a schedulable node, over local's
	$(KIND_TEST) -run '^$$' -bench Start -benchtime 3x

test-cgroupv2: build ## the local provider in a QEMU guest with cgroup v2 and systemd; ACCEL=kvm is faster
	$(TESTBED_ENV) scripts/cgroupv2/run.sh bin/podstall $(ACCEL)
