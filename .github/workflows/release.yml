# Publishes the version in schema.json when its tag, such as v1.2.3, is pushed. A job that has failed can be run again.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/ci.yml

  publish:
    needs: test
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: write
      # Both package registries trust this workflow, so that no token is stored.
      id-token: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - uses: astral-sh/setup-uv@v6
      - run: make dist
      - run: .ci/publish "$GITHUB_REF_NAME"
        env:
          GH_TOKEN: ${{ github.token }}
