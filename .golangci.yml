version: "2"

run:
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - forcetypeassert
    - gocognit
    - gocritic
    - intrange
    - makezero
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - revive
    - testifylint
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    gocognit:
      min-complexity: 25
    nolintlint:
      require-explanation: true
      require-specific: true
    testifylint:
      # Whole seconds are compared exactly, and assert lets a table report every wrong field.
      disable: [float-compare, require-error]
    thelper:
      test: {begin: false}
      benchmark: {begin: false}
      tb: {name: false, begin: false}
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [errcheck]
        text: "`fmt\\.Fprint"

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/rollout-gate/rollout-gate]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
