version: "2"
run:
  build-tags: [charts, operators, realnode]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, forbidigo, gocritic, gocyclo, lll, misspell, nilerr, nolintlint, revive, testifylint, unconvert, unparam, usestdlibvars]
  settings:
    gocyclo:
      min-complexity: 25
    lll:
      line-length: 160
      tab-width: 1
    forbidigo:
      forbid:
        - {pattern: '^log\.(Fatal|Print)', msg: "importing Pulumi silences the standard logger; use cmdutil.Exit"}
    staticcheck:
      # An error may begin with a proper name, such as Helm or Secret.
      checks: [all, -ST1005]
    revive:
      rules:
        - {name: package-comments}
        - {name: context-as-argument}
        - {name: unused-parameter}
        - {name: var-naming}
    testifylint:
      disable: [require-error]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/chartwave]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
