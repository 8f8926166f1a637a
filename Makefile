VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
LINTER := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

# The race detector needs a C compiler. Without one the tests still run.
RACE ?= $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)

.PHONY: build demo bench test lint cross clean

build:
	CGO_ENABLED=0 go build -trimpath -ldflags '-X main.builtVersion=$(VERSION)' -o bin/sidecar ./cmd/sidecar

demo: build
	bin/sidecar run --demo

test:
	go test $(RACE) -count=1 -timeout 8m ./...

# BENCH passes flags, as in: make bench BENCH='-only hook -files 10000'
bench: build
	go run ./bench $(BENCH)

lint:
	go vet ./...
	go run $(LINTER) run

cross:
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go build ./...
	CGO_ENABLED=0 GOOS=linux GOARCH=arm64 go build ./...

clean:
	rm -rf bin
