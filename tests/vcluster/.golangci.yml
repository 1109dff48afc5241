# The repository's linters, less those that analyse every dependency from source. For vcluster's 1,400 packages that
# takes longer than all other linting together.
version: "2"
linters:
  default: none
  enable: [copyloopvar, errcheck, gocritic, ineffassign, intrange, misspell, nolintlint, revive, unconvert, usetesting]
  settings:
    nolintlint: {require-explanation: true, require-specific: true}
formatters:
  enable: [gofumpt]
