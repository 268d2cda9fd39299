version: "2"

run:
  build-tags: [interop, conformance, live]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/host/host]

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  exclusions:
    generated: strict
    presets: [std-error-handling]
  settings:
    depguard:
      # Imports run down the table in docs/architecture.md. Tests may reach up.
      rules:
        plugins:
          files: ["**/cmd/plugins/**", "**/proto/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/host/host/internal/httpclient
            - github.com/host/host/internal/proc
            - github.com/host/host/internal/tool$
          deny:
            - pkg: github.com/host/host/internal
              desc: a plugin knows nothing of the gate, config or UI
        host:
          files: ["**/main/internal/**", "!**/cmd/plugins/**", "!**/internal/hosttest/**", "!$test"]
          deny:
            - pkg: github.com/host/host/cmd
              desc: the host never runs a plugin's code
        heavy:
          files: ["$all"]
          deny:
            - pkg: github.com/alecthomas/chroma/v2/lexers
              desc: every plugin process would pay for its init
            - pkg: github.com/alecthomas/chroma/v2/styles
              desc: every plugin process would pay for its init

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
