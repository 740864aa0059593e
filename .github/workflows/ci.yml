name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    # The real node takes its programs from Debian's packages, and needs root.
    container:
      image: golang:1.26-bookworm
      options: --privileged
    timeout-minutes: 120
    env:
      GOFLAGS: -buildvcs=false
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/chartwave
            ~/.cache/go-build
            /go/pkg/mod
          key: tools-${{ hashFiles('**/go.sum', 'tests/tools/install') }}
      - run: .ci/run
