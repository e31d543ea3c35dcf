version: "2"

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bidichk # text that displays in another order than it compiles
    - bodyclose # leaked HTTP connections
    - durationcheck # a duration multiplied by a duration
    - gocheckcompilerdirectives # a misspelt //go: line is silently ignored
    - makezero # append to a slice that was made with a length
    - nilnesserr # returning the wrong, nil error
    - reassign # another package's error variable changed
  settings:
    staticcheck:
      # Less the rules on naming and the wording of comments, and the editor's suggestions.
      checks: [all, -ST1000, -ST1003, -ST1016, -ST1020, -ST1021, -ST1022, -QF*]
  exclusions:
    rules:
      - path: _test\.go
        linters: [bodyclose]
      # docs/internals/format/encryption.md says why the keys are X25519 rather than post-quantum.
      - text: 'SA1019: age\.\w+X25519'
        linters: [staticcheck]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
