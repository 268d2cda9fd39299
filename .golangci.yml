version: "2"

run:
  build-tags: [interop, conformance, live, install, bench]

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
    rules:
      # MCP deprecates logging, roots and sampling, but servers and clients in use need them.
      - linters: [staticcheck]
        text: "SA1019: .*SEP-2577"
  settings:
    depguard:
      # Imports run down the table in docs/architecture.md. Tests may reach up.
      rules:
        plugins:
          files: ["**/cmd/plugins/**", "**/proto/plugin/**", "!$test", "!**/{host,llm,oauth,serve,tool}test/**"]
          list-mode: lax
          allow:
            - github.com/host/host/internal/httpclient
            - github.com/host/host/internal/mirror
            - github.com/host/host/internal/proc
            - github.com/host/host/internal/tool$
          deny:
            - pkg: github.com/host/host/internal
              desc: a plugin knows nothing of the gate, config or UI
        host:
          files: ["**/internal/**", "!**/cmd/plugins/**", "!$test", "!**/{host,llm,oauth,serve,tool}test/**"]
          deny:
            - pkg: github.com/host/host/cmd
              desc: the host never runs a plugin's code
            - pkg: github.com/host/host/proto/plugin
              desc: the host never runs a plugin's code
        below-front-ends:
          files: ["**/internal/**", "!**/internal/{cli,tui,headless,serve,doctor,plugincheck}/**", "!$test", "!**/{host,llm,oauth,serve,tool}test/**"]
          deny:
            - pkg: github.com/host/host/internal/cli
            - pkg: github.com/host/host/internal/tui
            - pkg: github.com/host/host/internal/headless
            - pkg: github.com/host/host/internal/serve$
            - pkg: github.com/host/host/internal/serve/
            - pkg: github.com/host/host/internal/doctor
            - pkg: github.com/host/host/internal/plugincheck
        below-app:
          files: ["**/internal/**", "!**/internal/{cli,tui,headless,serve,doctor,plugincheck,app}/**", "!$test", "!**/{host,llm,oauth,serve,tool}test/**"]
          deny:
            - pkg: github.com/host/host/internal/app
        below-agent:
          files: ["**/internal/**", "!**/internal/{cli,tui,headless,serve,doctor,plugincheck,app,agent,llm,history}/**", "!$test", "!**/{host,llm,oauth,serve,tool}test/**"]
          deny:
            - pkg: github.com/host/host/internal/agent
            - pkg: github.com/host/host/internal/llm
            - pkg: github.com/host/host/internal/history
        below-toolbox:
          files: ["**/internal/**", "!**/internal/{cli,tui,headless,serve,doctor,plugincheck,app,agent,llm,history,toolbox,permission}/**", "!$test", "!**/{host,llm,oauth,serve,tool}test/**"]
          deny:
            - pkg: github.com/host/host/internal/toolbox
            - pkg: github.com/host/host/internal/permission
        below-servers:
          files: ["**/internal/**", "!**/internal/{cli,tui,headless,serve,doctor,plugincheck,app,agent,llm,history,toolbox,permission,servers,mcpclient,oauth}/**", "!$test", "!**/{host,llm,oauth,serve,tool}test/**"]
          deny:
            - pkg: github.com/host/host/internal/servers
            - pkg: github.com/host/host/internal/mcpclient
            - pkg: github.com/host/host/internal/oauth
        below-launch:
          files: ["**/internal/**", "!**/internal/{cli,tui,headless,serve,doctor,plugincheck,app,agent,llm,history,toolbox,permission,servers,mcpclient,oauth,launch}/**", "!$test", "!**/{host,llm,oauth,serve,tool}test/**"]
          deny:
            - pkg: github.com/host/host/internal/launch

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
