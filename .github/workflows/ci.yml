name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:
    inputs:
      command:
        type: string
        default: .ci/run
      minutes:
        type: number
        default: 120

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    # The real node takes its programs from Debian's packages, and needs root.
    container:
      image: golang:1.26-bookworm
      options: --privileged
    timeout-minutes: ${{ inputs.minutes || 120 }}
    env:
      GOFLAGS: -buildvcs=false
    steps:
      - uses: actions/checkout@v4
        with:
          # `make test-all` builds the plugin of an earlier commit.
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: 22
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
      # The public charts are not part of the project. The variable CHARTS_URL names a .tar.gz of their folder.
      - name: Fetch the public charts
        if: vars.CHARTS_URL != ''
        run: |
          mkdir "$RUNNER_TEMP/charts"
          curl --fail --silent --show-error --location "$CHARTS_URL" | tar -xz -C "$RUNNER_TEMP/charts"
          echo "CHARTWAVE_CHARTS=$RUNNER_TEMP/charts" >>"$GITHUB_ENV"
        env:
          CHARTS_URL: ${{ vars.CHARTS_URL }}
      - run: ${{ inputs.command || '.ci/run' }}
