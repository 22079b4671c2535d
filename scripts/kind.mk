# The flags of `make build`, so that its compiled packages are used again.
TESTBED_ENV = $(TEST_ENV) CGO_ENABLED=0 GOFLAGS=-trimpath
KIND_TEST = $(TESTBED_ENV) go test -exec $(CURDIR)/scripts/kind/run.sh -tags kind -count 1 -v ./harness/internal/cluster/kind

.PHONY: test-kind bench-kind test-cgroupv2 test-versions

test-kind: ## the kind provider, on a private Docker engine and a node image built from Debian's packages
	$(KIND_TEST) -timeout 20m

bench-kind: ## kind's time to a schedulable node, over local's
	$(KIND_TEST) -run '^$$' -bench Start -benchtime 3x

test-cgroupv2: build ## the local provider in a QEMU guest with cgroup v2 and systemd; ACCEL=kvm is faster
	$(TESTBED_ENV) scripts/cgroupv2/run.sh bin/podstall $(ACCEL)

ONE_POD = $(TEST_ENV) $(AS_ROOT) bin/podstall run scripts/one-pod.yaml --provider local

test-versions: build ## one pod on each minor release, on a skewed pair and on each containerd; 1.18 needs cgroup v1
	$(ONE_POD) --kubernetes 1.18.8,1.20.3,1.21.2,1.22.4,1.23.6,1.24.3,1.25.3,1.29.4,1.30.3,1.31.4,1.32.3,1.33.4,1.34.3
	$(ONE_POD) --kubernetes 1.34.3 --kubelet 1.31.4 --containerd 2.2.10
	$(ONE_POD) --kubernetes 1.25.3 --containerd 1.4.13,1.6.20,1.7.24,2.2.10
