version: "2"
run:
  build-tags: [interop]
linters:
  default: standard
  enable: [errorlint, misspell, unconvert, nilnesserr, nolintlint]
  settings:
    misspell:
      ignore-rules: [spelt, ect] # ECT is one of Java's zone ids
  exclusions:
    rules:
      # The package's name says it: errs.NotFound. Users see table.ErrNotFound.
      - { path: internal/errs/, text: ST1012 }
      # Flink's reader needs the older dictionary encoding, and Spark writes it.
      - { path: internal/parquet/, text: "SA1019: .*PlainDictionary" }
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/hudi-go/hudi]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
