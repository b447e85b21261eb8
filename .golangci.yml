version: "2"

run:
  timeout: 10m

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gosec
    - misspell
    - rowserrcheck
    - sqlclosecheck
    - unconvert
  settings:
    rowserrcheck:
      packages: [github.com/jmoiron/sqlx]
    gosec:
      excludes:
        - G104 # errcheck reports unchecked errors.
        - G115 # It flags every integer conversion, whatever its range.
        - G204 # The embedded database runs programs that are found at run time.
        - G304 # The operator chooses the files to read.
        - G703 # The same, found by taint analysis.
    # Imports run one way: cmd -> web -> handlers/* -> core/<feature> -> core, and dashboard -> views -> static.
    depguard:
      rules:
        core:
          list-mode: lax
          files: ["${config-path}/core/*.go", "!$test"]
          allow: [postmq/core/postgres]
          deny:
            - pkg: postmq/
              desc: core imports no feature
            - pkg: net/http
              desc: core knows no transport
        postgres:
          list-mode: lax
          files: ["${config-path}/core/postgres/**", "!$test"]
          allow: [postmq/migrations]
          deny:
            - pkg: postmq/
              desc: postgres is below core
        features:
          list-mode: lax
          files: ["${config-path}/core/*/**", "!${config-path}/core/catalog/**", "!${config-path}/core/coretest/**", "!${config-path}/core/postgres/**", "!$test"]
          allow: [postmq/core$, postmq/core/postgres, postmq/core/outbound, postmq/core/human/entra]
          deny:
            - pkg: postmq/
              desc: features do not import each other; declare an interface for catalog to fill
        catalog:
          list-mode: lax
          files: ["${config-path}/core/catalog/**", "!$test"]
          allow: [postmq/core]
          deny:
            - pkg: postmq/
              desc: catalog is below the ways in
        handlers:
          list-mode: lax
          files: ["${config-path}/handlers/**", "!${config-path}/handlers/dashboard/**", "!$test"]
          allow: [postmq/core, postmq/handlers/wire, postmq/handlers/cli/client, postmq/handlers/cli/keeper]
          deny:
            - pkg: postmq/
              desc: a way in imports only core and its features
        dashboard:
          list-mode: lax
          files: ["${config-path}/handlers/dashboard/**", "!$test"]
          allow: [postmq/core, postmq/handlers/wire, postmq/handlers/dashboard, postmq/views, postmq/static]
          deny:
            - pkg: postmq/
              desc: the dashboard imports only core, its features and the views
        views:
          list-mode: lax
          files: ["${config-path}/views/**", "!$test"]
          allow: [postmq/core, postmq/views, postmq/static]
          deny:
            - pkg: postmq/
              desc: views are below the handlers
        assets:
          list-mode: lax
          files: ["${config-path}/static/**", "${config-path}/migrations/**", "!$test"]
          deny:
            - pkg: postmq/
              desc: embedded files import nothing of ours
        sql:
          list-mode: lax
          files: ["$all", "!${config-path}/core/**", "!${config-path}/migrations/**", "!${config-path}/bench/**", "!$test"]
          deny:
            - pkg: github.com/jmoiron/sqlx
              desc: only core and migrations hold SQL
            - pkg: github.com/lib/pq
              desc: only core and migrations hold SQL
        coretest:
          list-mode: lax
          files: ["$all", "!${config-path}/bench/**", "!${config-path}/**/*test/*.go", "!$test"]
          deny:
            - pkg: postmq/core/coretest
              desc: coretest is for tests
  exclusions:
    presets: [std-error-handling]
    rules:
      # Tests hold made-up secrets and seeded randomness, and their helpers close the response bodies.
      - path: (_test\.go$|^core/coretest/)
        linters: [gosec, bodyclose]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [postmq]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
