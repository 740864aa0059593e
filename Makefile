# Static binaries need no C compiler, and one setting for everything keeps Go's build cache warm.
export CGO_ENABLED := 0

VERSION := $(shell sed -n 's/^  "version": "\(.*\)",$$/\1/p' schema.json)
BIN := $(CURDIR)/.tools/bin
PULUMI_HOME ?= $(HOME)/.pulumi
PREFIX ?= $(HOME)/.local
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64
DIST ?= dist
COMMANDS := ./provider/cmd/pulumi-resource-chartwave ./provider/cmd/chartwave

.PHONY: build install tools node demo test unit e2e bench fuzz lint generate check-generated dist

build:
	go build -ldflags '-s -w' -o '$(BIN)/' $(COMMANDS)

install: build
	mkdir -p '$(PULUMI_HOME)/plugins/resource-chartwave-v$(VERSION)' '$(PREFIX)/bin'
	install '$(BIN)/pulumi-resource-chartwave' '$(PULUMI_HOME)/plugins/resource-chartwave-v$(VERSION)/'
	install '$(BIN)/chartwave' '$(PREFIX)/bin/'
	@echo 'Installed the plugin $(VERSION) in $(PULUMI_HOME)/plugins, and the chartwave command in $(PREFIX)/bin.'

tools:
	tests/tools/install pulumi kubernetes_provider cluster helm
