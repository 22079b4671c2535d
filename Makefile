# Building, linting and testing share compiled packages only if these agree.
export CGO_ENABLED = 0
override GOFLAGS += -trimpath
export GOFLAGS

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PREFIX ?= /usr/local
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
FUZZTIME ?= 30s
GOBUILD = go build -ldflags '-s -w -X github.com/podstall/podstall/harness.version=$(VERSION)'

# Everything is built as the user. Only what starts clusters goes through this.
AS_ROOT = $(CURDIR)/scripts/as-root
# Tests reach the package registries and no other host.
TEST_ENV = PODSTALL_SOURCES=conda,apt,go
# `make lint` runs vet's checks. In `go test` they would analyze every dependency again.
GOTEST = $(TEST_ENV) go test -vet=off
# A cluster takes about 6 s of CPU to start, and then mostly waits. Each target limits how many run at once.
CLUSTER_TEST = $(GOTEST) -exec $(AS_ROOT) -count 1 -tags cluster
KIND_TEST = $(GOTEST) -exec $(CURDIR)/scripts/kind/run.sh -count 1 -tags kind -v ./harness/internal/cluster/kind
# The packages with a test file that matches a pattern.
packages = $(sort $(dir $(shell grep -rl --include '*_test.go' '$(1)' .)))
CLUSTER_PACKAGES = $(call packages,^//go:build.*cluster)
# These narrow test-long and bench: make test-long ONLY=TestFullDisk IN=./e2e
ONLY =
IN =

.PHONY: build help demo install uninstall dist clean docs lint cross test test-unit test-long test-causes \
	test-browser test-kind test-podman test-prometheus test-cgroupv2 test-versions fuzz bench bench-kind reproductions

build: ## build bin/podstall; set GOOS and GOARCH for another platform
	$(GOBUILD) -o bin/podstall ./cmd/podstall

help: ## list the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "%-15s %s\n", $$1, $$2 }' Makefile

# A Mac runs the clusters on kind, which needs no root.
demo: build ## run the quickstart scenario
	$(if $(filter Darwin,$(shell uname -s)),,$(AS_ROOT)) bin/podstall run quickstart

install: build ## install into PREFIX, with sudo only if that folder is not yours
	scripts/dist-install install '$(DESTDIR)$(PREFIX)' bin/podstall

uninstall: ## remove what install put into PREFIX
	scripts/dist-install uninstall '$(DESTDIR)$(PREFIX)'

dist: build ## write archives, Debian packages and their checksums to dist/
	rm -rf dist
	for platform in $(PLATFORMS); do \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} $(GOBUILD) -o dist/build/$$platform/podstall ./cmd/podstall || exit; \
	done
	scripts/dist '$(VERSION)' $(PLATFORMS)

clean: ## remove bin/ and dist/
	rm -rf bin dist

docs: ## rewrite the generated tables in the docs, and the scenario schema
	PODSTALL_WRITE_DOCS=1 $(GOTEST) -count 1 -run '^TestDocs' $(call packages,^func TestDocs)

# The linter's cache holds absolute paths, so each checkout has its own.
lint: ## run golangci-lint, which includes go vet
	GOLANGCI_LINT_CACHE=$(CURDIR)/bin/lint-cache golangci-lint run --build-tags cluster,browser,kind

# Nothing runs this code, so it is not optimized. `go list -export` compiles it without linking.
cross: ## check that podstall compiles for macOS and for Linux on arm64
	for os in darwin linux; do \
		GOOS=$$os GOARCH=arm64 go list -export -gcflags 'all=-N -l -dwarf=false' ./cmd/podstall || exit; \
	done

# A hunt fills the machine, so no other test runs beside it.
ALONE = TestShortHuntFindsARealBug

test: build ## run the quick tests, on real clusters too, with the race detector
	CGO_ENABLED=1 $(GOTEST) -exec $(AS_ROOT) -count 1 -race -tags cluster \
		$(filter-out $(CLUSTER_PACKAGES),$(call packages,^package ))
	CGO_ENABLED=1 $(CLUSTER_TEST) -race -p 2 -parallel 3 -timeout 20m -skip $(ALONE) $(CLUSTER_PACKAGES)
	CGO_ENABLED=1 $(CLUSTER_TEST) -race -run $(ALONE) ./e2e

test-unit: ## run the tests that need no root and no network
	$(GOTEST) ./...

test-long: build ## run the quick cluster tests and those that are too long for CI; ONLY=PATTERN and IN=PACKAGE select
	PODSTALL_LONG=1 $(CLUSTER_TEST) -p 1 -parallel 5 -timeout 25m \
		$(if $(ONLY),-v -run '$(ONLY)') $(or $(IN),$(CLUSTER_PACKAGES))

test-causes: build ## provoke each cause on a real cluster, and check that the diagnosis names it
	PODSTALL_CAUSES=1 $(CLUSTER_TEST) -run TestEachCauseIsNamed -parallel 2 -timeout 90m ./e2e

test-browser: ## test the HTML report in Chromium
	$(GOTEST) -count 1 -tags browser -run 'TestInBrowser|TestScreenshots' $(call packages,^//go:build.*browser)

test-kind: ## test the kind provider, on a private Docker engine and a node image built from Debian's packages
	$(KIND_TEST) -timeout 20m
ifdef PODSTALL_LONG
	$(MAKE) build
	go build -o bin/kind sigs.k8s.io/kind
	$(GOTEST) -exec '$(CURDIR)/scripts/kind/run.sh env -C e2e PODSTALL_LONG=1' -count 1 -tags cluster -v -run OnKind ./e2e
endif

test-podman: ## the same on a private Podman
	KIND_EXPERIMENTAL_PROVIDER=podman $(MAKE) test-kind

test-prometheus: ## have Debian's Prometheus scrape the OpenMetrics output, on loopback
	root=$$(bash -c '. scripts/testbed/packages.sh; unpack prometheus prometheus') && \
		PODSTALL_TEST_PROMETHEUS=$$root/usr/bin/prometheus $(GOTEST) -count 1 -v -run TestPrometheus ./reports

test-cgroupv2: build ## test the local provider in a QEMU guest with cgroup v2 and systemd; ACCEL=kvm is faster
	$(TEST_ENV) scripts/cgroupv2/run.sh bin/podstall $(ACCEL)

ONE_POD = $(TEST_ENV) $(AS_ROOT) bin/podstall run scripts/one-pod.yaml --provider local

test-versions: build ## run one pod on each minor release, a skewed pair and each containerd; needs cgroup v1 and libseccomp-dev
	$(ONE_POD) --kubernetes 1.18.8,1.20.3,1.21.2,1.22.4,1.23.6,1.24.3,1.25.3,1.29.4,1.30.3,1.31.4,1.32.3,1.33.4,1.34.3
	$(ONE_POD) --kubernetes 1.34.3 --kubelet 1.31.4
	$(ONE_POD) --kubernetes 1.25.3 --containerd 1.4.13,1.6.20,1.7.24,2.1.9
	$(ONE_POD) --kubernetes 1.25.3,1.34.3 --containerd 2.3.4 --set cluster.runc=1.4.3

# By default, Go spends nearly all of a short run on minimizing the large seeds.
fuzz: ## run each fuzz target for FUZZTIME
	for package in $(call packages,^func Fuzz); do \
		for target in $$(go test -list '^Fuzz' $$package | grep '^Fuzz'); do \
			go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 10x $$package || exit; \
		done; \
	done

# The release that BenchmarkAnswers compares with. It needs the whole git history.
EARLIER = 79c1f64

bin/podstall-earlier:
	source=$$(mktemp -d) && trap 'rm -rf "$$source"' EXIT && git archive $(EARLIER) | tar -x -C "$$source" && \
		go -C "$$source" build -ldflags '-s -w' -o $(CURDIR)/$@ ./cmd/podstall

bench: build $(if $(IN:./e2e=),,bin/podstall-earlier) ## measure the figures of docs/development/performance.md, on a quiet machine; ONLY=PATTERN and IN=PACKAGE select
	$(CLUSTER_TEST) -p 1 -run '^$$' -bench '$(or $(ONLY),.)' -benchtime 1x -timeout 4h -v \
		$(or $(IN),$(call packages,^func Benchmark))
	$(if $(ONLY)$(IN),,$(MAKE) bench-kind)

bench-kind: ## compare the start times of a kind cluster and a local one
	$(KIND_TEST) -run '^$$' -bench Start -benchtime 3x

reproductions: build ## run the public reports and rewrite docs/case-studies/reproductions.md; SECTIONS and PARALLEL are optional
	scripts/reproductions/run.sh $(SECTIONS)
