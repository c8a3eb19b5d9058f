version: "2"
run:
  build-tags: [interop]
linters:
  default: standard
  enable: [errorlint, misspell, unconvert, nilnesserr, nolintlint]
  settings:
    misspell:
      ignore-rules: [spelt]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/hudi-go/hudi]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
