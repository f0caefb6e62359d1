version: "2"

run:
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - gocritic
    - misspell
    - noctx
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments:
            - allow-types-before: "*testing.T,testing.TB"
        - name: error-naming
        - name: error-return
        - name: exported
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
    staticcheck:
      checks:
        - all
        - -ST1005 # Refusals are full sentences shown to users.
        - -ST1000 # This and the next three repeat revive's rules on comments.
        - -ST1020
        - -ST1021
        - -ST1022
        - -QF* # Editor suggestions, not faults.
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/cloudpilotconsole/cloudpilot-console

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
