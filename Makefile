# Static binaries need no C compiler, and one setting for everything keeps Go's build cache warm.
export CGO_ENABLED := 0

VERSION := $(shell sed -n 's/^  "version": "\(.*\)",$$/\1/p' schema.json)
BIN := $(CURDIR)/.tools/bin
NODE := $(CURDIR)/.tools/node
COMMANDS := ./provider/cmd/pulumi-resource-chartwave ./provider/cmd/chartwave
PYTHON := $(BIN)/chartwave-python
GO_BUILD := go build -ldflags '-s -w'

PULUMI_HOME ?= $(HOME)/.pulumi
PREFIX ?= $(HOME)/.local
DIST ?= $(CURDIR)/dist
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64 windows-arm64

.PHONY: version build build-demo wheel manual race-plugin install tools demo test test-real test-all unit race e2e e2e-compact e2e-cli charts walk bench fuzz lint generate check-generated npm dist

build:
	$(GO_BUILD) -o '$(BIN)/' $(COMMANDS)

# The race detector needs a C compiler.
race-plugin:
	CGO_ENABLED=1 $(GO_BUILD) -race -o '$(CURDIR)/.tools/race/' ./provider/cmd/pulumi-resource-chartwave

version:
	@echo '$(VERSION)'

install: build
	mkdir -p '$(PULUMI_HOME)/plugins/resource-chartwave-v$(VERSION)' '$(PREFIX)/bin'
	install '$(BIN)/pulumi-resource-chartwave' '$(PULUMI_HOME)/plugins/resource-chartwave-v$(VERSION)/'
	install '$(BIN)/chartwave' '$(PREFIX)/bin/'
	@echo 'Installed the plugin $(VERSION) in $(PULUMI_HOME)/plugins, and the chartwave command in $(PREFIX)/bin.'

tools:
	@tests/tools/install pulumi hosts kubernetes_provider cluster helm

demo:
	@tests/tools/install demo
	@$(MAKE) --silent build-demo
	@'$(BIN)/demo'

build-demo:
	go list -deps ./provider/cmd/pulumi-resource-chartwave ./tests/demo >/dev/null 2>&1 || true
	$(GO_BUILD) -o '$(BIN)/' ./provider/cmd/pulumi-resource-chartwave ./tests/demo

# The public charts are not part of the project. CHARTWAVE_CHARTS names a folder of them: see docs/architecture.md.
test:
	@tests/tools/stages race manual e2e $(if $(CHARTWAVE_CHARTS),charts)

test-all:
	CHARTS_FLAGS=-all $(MAKE) test

unit:
	go test -count=1 ./provider/...

# Each render is a process, which the race detector would hold for a second as it ends.
race:
	CGO_ENABLED=1 GORACE=atexit_sleep_ms=0 go test -count=1 -race ./provider/...

manual: tools build npm
	go test -count=1 ./tests/manual

# These mostly wait for simulated pods, so they run wider than the machine is.
e2e: tools build race-plugin $(NODE)/node_modules
	@tests/tools/install helm4 python
	go test -count=1 -parallel 8 -timeout 60m -v ./tests/e2e $(E2E_FLAGS) | awk -f tests/tools/progress.awk

# The tests run in namespaces that have no way out, so all is fetched and built first.
test-real: tools build
	@tests/tools/install real_node
	go build -o '$(BIN)/notes' ./examples/notes/server
	go test -count=1 -parallel 4 -timeout 10m -v -tags realnode -exec '$(CURDIR)/tests/tools/real-node' ./tests/e2e -run '^TestOnARealNode' $(E2E_FLAGS) | \
		awk -f tests/tools/progress.awk

e2e-compact: E2E_FLAGS := -compact
e2e-compact: e2e

e2e-cli: E2E_FLAGS := -cli
e2e-cli: e2e

SEEDS ?= 100
CLI_SEEDS ?= 4
FIRST_SEED ?= 100
walk: tools build
	go test -count=1 -parallel 4 -timeout 0 -v ./tests/e2e -run RandomWalk -walk-first $(FIRST_SEED) -walk-seeds $(SEEDS) -walk-cli-seeds $(CLI_SEEDS) | awk -f tests/tools/progress.awk

charts: tools build $(NODE)/node_modules
	@tests/tools/install python
	go test -count=1 -parallel 4 -timeout 60m -v -tags charts ./tests/charts $(CHARTS_FLAGS) | awk -f tests/tools/progress.awk

bench: tools build
	@tests/tools/install helm4
	$(if $(filter traffic,$(ONLY)),,go run ./tests/bench $(ONLY))
	$(if $(filter traffic,$(or $(ONLY),traffic)),tests/tools/install real_node && go run -exec tests/tools/real-node ./tests/bench traffic)
	go test -run '^$$' -bench Scaling -benchtime 20x ./provider/internal/order/plan

FUZZTIME ?= 20s
fuzz:
	@grep -r --include='*_test.go' -o '^func Fuzz[A-Za-z]*' provider | while IFS=': ' read -r file _ name; do \
		go test "./$$(dirname "$$file")" -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) || exit; done

lint: npm
	@tests/tools/install linter python
	'$(BIN)/actionlint' .github/workflows/*.yml
	'$(BIN)/golangci-lint' run ./...
	cd examples/go && '$(BIN)/golangci-lint' run --config ../../.golangci.yml ./...
	cd sdk && go build ./...
	cp examples/typescript/index.ts examples/typescript/tsconfig.json '$(NODE)/'
	rm -rf '$(NODE)/node_modules/@chartwave' && mkdir '$(NODE)/node_modules/@chartwave'
	cp -R '$(NODE)/sdk/bin' '$(NODE)/node_modules/@chartwave/pulumi'
	cd '$(NODE)' && npx tsc --noEmit
	'$(PYTHON)' -m ruff check --no-cache examples/python
	MYPYPATH=sdk/python '$(PYTHON)' -m mypy --strict --implicit-reexport --follow-imports=silent --cache-dir .tools/mypy examples/python/__main__.py

generate:
	rm -rf sdk/go sdk/nodejs sdk/python
	go run ./provider/cmd/generate .

check-generated:
	rm -rf .tools/generated
	go run ./provider/cmd/generate .tools/generated
	diff -r .tools/generated/sdk/go sdk/go
	diff -r .tools/generated/sdk/nodejs sdk/nodejs
	diff -r .tools/generated/sdk/python sdk/python
	for file in schema.json docs/reference.md docs/_index.md docs/installation-configuration.md; do diff .tools/generated/$$file $$file || exit; done

$(NODE)/node_modules: tests/tools/node/package.json tests/tools/node/package-lock.json
	mkdir -p '$(NODE)' && cp $^ '$(NODE)/'
	cd '$(NODE)' && npm ci --ignore-scripts --no-audit --no-fund

# The SDK is compiled, and so type-checked, in a copy: sdk/nodejs holds generated files only.
npm: $(NODE)/node_modules
	rm -rf '$(NODE)/sdk' && cp -R sdk/nodejs '$(NODE)/sdk' && mkdir -p '$(DIST)'
	cd '$(NODE)/sdk' && ../node_modules/.bin/tsc && cp package.json README.md '$(CURDIR)/LICENSE' bin/
	cd '$(NODE)/sdk/bin' && npm pack --silent --pack-destination '$(abspath $(DIST))'

wheel:
	@tests/tools/install python
	rm -rf .tools/wheel && cp -R sdk/python .tools/wheel && cp LICENSE .tools/wheel/
	'$(PYTHON)' -m pip wheel --quiet --no-deps --no-build-isolation --wheel-dir '$(DIST)' .tools/wheel

dist: npm wheel
	rm -rf .tools/stage && mkdir -p .tools/stage/chartwave-sdk && cp -R LICENSE sdk/go sdk/go.mod sdk/go.sum .tools/stage/chartwave-sdk/
	tar -czf '$(DIST)/chartwave-go-v$(VERSION).tar.gz' -C .tools/stage chartwave-sdk
	@set -e; for platform in $(PLATFORMS); do \
		echo "Building for $$platform..."; stage=.tools/stage/$$platform; mkdir -p $$stage; cp LICENSE $$stage/; \
		GOOS=$${platform%-*} GOARCH=$${platform#*-} $(GO_BUILD) -o $$stage/ $(COMMANDS); \
		for name in pulumi-resource-chartwave chartwave; do \
			(cd $$stage && tar -czf '$(abspath $(DIST))'/$$name-v$(VERSION)-$$platform.tar.gz LICENSE $$name*); \
		done; \
	done
	cd '$(DIST)' && shasum -a 256 *$(VERSION)*gz *$(VERSION)*.whl >'pulumi-chartwave_$(VERSION)_checksums.txt'
