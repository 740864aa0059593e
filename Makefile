# Static binaries need no C compiler, and one setting for everything keeps Go's build cache warm.
export CGO_ENABLED := 0

VERSION := $(shell sed -n 's/^  "version": "\(.*\)",$$/\1/p' schema.json)
BIN := $(CURDIR)/.tools/bin
NODE := $(CURDIR)/.tools/node
COMMANDS := ./provider/cmd/pulumi-resource-chartwave ./provider/cmd/chartwave
PYTHON := $(BIN)/chartwave-python
GO_BUILD := go build -ldflags '-s -w'
GO_TEST := tests/tools/go-test

PULUMI_HOME ?= $(HOME)/.pulumi
PREFIX ?= $(HOME)/.local
DIST ?= $(CURDIR)/dist
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64 windows-arm64

.PHONY: version build build-demo race-plugin install tools demo test test-all unit race manual publishing e2e-tools e2e e2e-quick test-engine \
	test-oldest-cli test-real test-operators charts charts-quick walk bench fuzz lint generate check-generated npm wheel dist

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
export CHARTWAVE_CHARTS ?= $(realpath ../shared/charts)
WITHOUT_CHARTS = $(if $(CHARTWAVE_CHARTS),,$(warning The public charts are left out, since CHARTWAVE_CHARTS is not set))

test:
	@tests/tools/stages race manual publishing e2e-quick $(if $(CHARTWAVE_CHARTS),charts-quick) $(WITHOUT_CHARTS)

test-all:
	@tests/tools/stages race manual publishing e2e test-oldest-cli test-real test-operators $(if $(CHARTWAVE_CHARTS),charts) $(WITHOUT_CHARTS)

unit:
	$(GO_TEST) ./provider/...

# Each render is a process, which the race detector would hold for a second as it ends.
race:
	CGO_ENABLED=1 GORACE=atexit_sleep_ms=0 $(GO_TEST) -race ./provider/...

manual: tools build npm
	$(GO_TEST) ./tests/manual

publishing: npm wheel
	@tests/tools/install publishers
	$(GO_TEST) ./tests/publish

e2e-tools: tools build race-plugin $(NODE)/node_modules
	@tests/tools/install kubectl helm4 python

# These mostly wait for simulated pods, so they run wider than the machine is.
E2E := $(GO_TEST) -parallel 8 -timeout 90m ./tests/e2e
e2e: e2e-tools
	$(E2E) $(E2E_FLAGS)

e2e-quick: e2e-tools
	$(E2E) -quick -walk-length 10

# The tests that the architecture lists under "What we assume of the engine", all on the CLI.
ENGINE_TESTS = $(shell sed -n '/^.. What we assume of the engine/,/^.. Layout/p' docs/architecture.md | grep -o 'Test[A-Z][A-Za-z0-9]*' | sort -u | paste -sd'|' -)
test-engine: e2e-tools
	$(E2E) -cli -run '^($(ENGINE_TESTS))$$'

test-oldest-cli:
	@tests/tools/install oldest_pulumi
	CHARTWAVE_TEST_PULUMI=pulumi-oldest $(MAKE) --no-print-directory test-engine

# The tests run in namespaces that have no way out, so all is fetched and built first.
test-real: tools build
	@tests/tools/install real_node operators
	go build -o '$(BIN)/notes' ./examples/notes/server
	$(GO_TEST) -parallel 4 -timeout 20m -tags realnode -exec '$(CURDIR)/tests/tools/real-node' ./tests/e2e -run '^TestOnARealNode' $(E2E_FLAGS)

# Argo Rollouts listens on every address, so these run in such namespaces too, but on simulated nodes.
test-operators: tools build
	@tests/tools/install real_node operators
	$(GO_TEST) -parallel 6 -timeout 30m -tags operators -exec '$(CURDIR)/tests/tools/real-node' ./tests/e2e -run '^TestWithRealOperators' $(E2E_FLAGS)

SEEDS ?= 100
CLI_SEEDS ?= 4
FIRST_SEED ?= 100
walk: tools build
	$(GO_TEST) -parallel 4 -timeout 0 ./tests/e2e -run RandomWalk -walk-first $(FIRST_SEED) -walk-seeds $(SEEDS) -walk-cli-seeds $(CLI_SEEDS)

CHARTS := $(GO_TEST) -parallel 4 -timeout 60m -tags charts ./tests/charts
charts: tools build $(NODE)/node_modules
	@tests/tools/install python
	$(CHARTS) -all

charts-quick: tools build
	@tests/tools/install python
	$(CHARTS) -run 'EachChart|OtherResources|FollowsTheManual/getting_started'

bench: tools build
	@tests/tools/install helm4
	$(if $(filter traffic,$(ONLY)),,go run ./tests/bench $(ONLY))
	$(if $(filter traffic,$(or $(ONLY),traffic)),tests/tools/install real_node && go run -exec tests/tools/real-node ./tests/bench traffic)
	go test -run '^$$' -bench Scaling -benchtime 20x ./provider/internal/order/plan
	go test -run '^$$' -bench GeneratedValues -benchtime 5x ./provider/internal/steps/load

FUZZTIME ?= 20s
fuzz:
	@grep -r --include='*_test.go' -o '^func Fuzz[A-Za-z]*' provider | while IFS=': ' read -r file _ name; do \
		go test "./$$(dirname "$$file")" -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) || exit; done

# The linter's cache names files by their paths, and would report those of another checkout without their exceptions.
lint: export GOLANGCI_LINT_CACHE := $(or $(CHARTWAVE_TOOL_CACHE),$(HOME)/.cache/chartwave)/lint$(CURDIR)
lint: npm
	@tests/tools/install linter python
	'$(BIN)/actionlint' .github/workflows/*.yml
	'$(BIN)/golangci-lint' run ./...
	cd examples/go && '$(BIN)/golangci-lint' run --config ../../.golangci.yml ./...
	cd tests/tools/cert-manager && '$(BIN)/golangci-lint' run --config ../../../.golangci.yml ./...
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
