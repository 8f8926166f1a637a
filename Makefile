VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
LINTER_VERSION := 2.12.2
LINTER ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINTER_VERSION)
NFPM := github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0
CORES = $$(getconf _NPROCESSORS_ONLN)

.PHONY: build demo bench test agents soak faults fuzz lint lint-js cross package clean

build:
	CGO_ENABLED=0 go build -trimpath -ldflags '-X main.builtVersion=$(VERSION)' -o bin/sidecar ./cmd/sidecar

demo: build
	bin/sidecar run --demo

# The longest package goes first. Its tests often wait for the disk or a daemon, so two run for each core.
# RACE=-race adds the race detector, as CI does. That needs a C compiler.
test:
	go test $(RACE) -count=1 -timeout 12m -parallel $$((2 * $(CORES))) ./cmd/sidecar ./...

# BENCH passes flags, as in: make bench BENCH='-only hook -files 10000'
bench: build
	go run ./cmd/internal/bench $(BENCH)

# The real agents take 2 GB in AGENTS. PART picks tests, as in: make agents PART=Outlive/hung/codex
AGENTS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/sidecar-agents
agents:
	.ci/agents '$(AGENTS)'
	go test ./cmd/sidecar -tags agents -count=1 -timeout 0 -v -run '^TestReal.*$(PART)' -agents '$(abspath $(AGENTS))'

soak: faults fuzz

# PART picks tests, as in: make faults PART=EachStep/purge SEED=2
SEED ?= 1
faults:
	go test ./cmd/sidecar -count=1 -timeout 0 -parallel $$((3 * $(CORES))) -v -run '^TestSoak$(PART)' -soak -soak.seed $(SEED)

# Go fuzzes one target at a time. FUZZ picks them by name. A failure does not stop the others.
FUZZTIME ?= 5m
FUZZ ?= .
fuzz:
	@failed=; for package in $$(go list ./...); do \
		targets=$$(go test -list '^Fuzz' $$package) || failed="$$failed $$package"; \
		for target in $$(echo "$$targets" | grep '^Fuzz' | grep -E '$(FUZZ)'); do \
			echo "$$package $$target"; \
			go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) $$package || failed="$$failed $$package.$$target"; \
		done; \
	done; [ -z "$$failed" ] || { echo "failed:$$failed"; exit 1; }

lint:
	go vet ./...
	$(LINTER) run

# The tools are installed apart, since Go would look through a node_modules here.
lint-js:
	@tools=$$(mktemp -d) && trap 'rm -rf "$$tools"' EXIT && \
	cp .ci/js/* $$(git ls-files '*.mjs') "$$tools" && cd "$$tools" && \
	npm install --ignore-scripts --no-package-lock --no-audit --no-fund --no-update-notifier && npm run lint

cross:
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go build ./...
	CGO_ENABLED=0 GOOS=linux GOARCH=arm64 go build ./...

# All of it is built with the same flags as the product, so that it shares what is compiled.
# A package's version starts with a digit: that of the last tag, or else 0.0 and the number of commits.
# The tarball lists no folders, so that unpacking it leaves those of the system as they are.
package: export RELEASE ?= $(or $(subst -,.,$(patsubst v%,%,$(filter v%,$(VERSION)))),0.0.$(shell git rev-list --count HEAD 2>/dev/null || echo 0))
package: export ARCH ?= $(shell go env GOARCH)
package: export MAINTAINER ?= The sidecar project <sidecar@example.org>
package:
	rm -rf dist/tree
	CGO_ENABLED=0 GOOS=linux GOARCH=$(ARCH) go build -trimpath -ldflags '-s -X main.builtVersion=$(RELEASE)' -o dist/tree/bin/sidecar ./cmd/sidecar
	CGO_ENABLED=0 go run -trimpath -tags manual -ldflags '-s -X main.builtVersion=$(RELEASE)' ./cmd/sidecar dist/tree/share
	gzip -9n dist/tree/share/man/man1/*.1
	mkdir -p dist/tree/share/doc/sidecar
	cp -R README.md CHANGELOG.md docs dist/tree/share/doc/sidecar
	.ci/notices >dist/tree/share/doc/sidecar/THIRD-PARTY-NOTICES
	printf 'sidecar (%s) unstable; urgency=medium\n\n  * See CHANGELOG.md.\n\n -- %s  %s\n' '$(RELEASE)' '$(MAINTAINER)' "$$(date -R)" | gzip -9n >dist/changelog.gz
	chmod -R u=rwX,go=rX dist/tree
	cd dist && find tree -type f | sort | \
		tar --owner=0 --group=0 --transform 's,^tree,sidecar-$(RELEASE),' -czf sidecar-$(RELEASE)-linux-$(ARCH).tar.gz -T -
	CGO_ENABLED=0 go run -trimpath -ldflags -s $(NFPM) package --config .nfpm.yaml --packager deb --target dist
	CGO_ENABLED=0 go run -trimpath -ldflags -s $(NFPM) package --config .nfpm.yaml --packager rpm --target dist

clean:
	rm -rf bin dist
