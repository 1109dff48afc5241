version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - protogetter
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    nolintlint: {require-explanation: true, require-specific: true}
formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/vtranslate/vtranslate]
