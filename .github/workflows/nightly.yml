name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  everything:
    uses: ./.github/workflows/ci.yml
    with:
      command: make test-all
      minutes: 300

  # What chartwave assumes of the engine, on what users download today.
  latest:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    env:
      GITHUB_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - uses: pulumi/actions@v6
        with:
          pulumi-version: latest
      # The tests take the programs on PATH first.
      - name: Install the latest Kubernetes provider
        run: |
          pulumi plugin install resource kubernetes
          dirname "$HOME"/.pulumi/plugins/resource-kubernetes-v*/pulumi-resource-kubernetes >>"$GITHUB_PATH"
      - run: make test-engine
      - name: Check that the tests ran the latest programs
        run: |
          for program in pulumi pulumi-resource-kubernetes; do
            test "$(readlink ".tools/bin/$program")" = "$(command -v "$program")"
          done
