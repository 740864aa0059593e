# Publishes the version in schema.json when its tag, such as v1.2.3, is pushed.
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
      - name: Check that the tag is the schema's version
        run: test "$GITHUB_REF_NAME" = "v$(make --silent version)"
      - run: make dist
      # The plugin comes first, since each SDK downloads it.
      - name: Publish the archives and their checksums
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file CHANGELOG.md dist/*
        env:
          GH_TOKEN: ${{ github.token }}
      - name: Tag the Go module
        run: git tag "sdk/$GITHUB_REF_NAME" && git push origin "sdk/$GITHUB_REF_NAME"
      - name: Publish the npm package
        run: npm publish --access public ./dist/chartwave-pulumi-*.tgz
      - run: mkdir wheels && cp dist/*.whl wheels/
      - name: Publish the wheel
        uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: wheels
