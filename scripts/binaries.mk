PREFIX ?= /usr/local
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

.PHONY: dist install uninstall

dist: build ## archives, Debian packages and their checksums, in dist/
	rm -rf dist
	for platform in $(PLATFORMS); do \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} $(GOBUILD) -o dist/build/$$platform/podstall ./cmd/podstall || exit; \
	done
	scripts/dist '$(VERSION)' $(PLATFORMS)

install: build ## into PREFIX, calling sudo only if that is not yours
	scripts/dist-install install '$(DESTDIR)$(PREFIX)' bin/podstall

uninstall:
	scripts/dist-install uninstall '$(DESTDIR)$(PREFIX)'
