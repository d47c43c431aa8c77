version: "2"
run:
  timeout: 10m
linters:
  enable:
    - bodyclose
    - forbidigo
    - misspell
    - nolintlint
    - unconvert
  settings:
    forbidigo:
      forbid:
        - pattern: ^(fmt\.Print(f|ln)?|os\.Std(in|out)|print|println)$
          msg: only the command line touches the standard streams; emit an event
  exclusions:
    presets:
      - std-error-handling
    rules:
      - path: ^cmd/|_test\.go$
        linters: [forbidigo]
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
