version: "2"

run:
  build-tags: [e2e, record]

linters:
  default: standard
  enable:
    - bodyclose
    - containedctx
    - copyloopvar
    - depguard
    - errorlint
    - fatcontext
    - gochecknoinits
    - gocritic
    - gosec
    - intrange
    - modernize
    - noctx
    - nolintlint
    - revive
    - sloglint
    - testifylint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      # The order of the table in docs/architecture.md.
      rules:
        life-cycles:
          files: ["${base-path}/internal/pause/**", "${base-path}/internal/alert/**", "${base-path}/internal/check/**", "${base-path}/internal/admission/**", "${base-path}/internal/window/**"]
          deny:
            - {pkg: github.com/kedabot/kedabot/bot, desc: imports point down}
        fleet:
          files: ["${base-path}/internal/fleet/**", "${base-path}/internal/route/**", "${base-path}/internal/validator/**", "${base-path}/internal/trouble/**"]
          deny:
            - {pkg: github.com/kedabot/kedabot/bot, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/internal/pause, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/internal/alert, desc: imports point down}
        mechanics:
          files: ["${base-path}/authz/**", "${base-path}/k8s/**", "${base-path}/scheduler/**"]
          deny:
            - {pkg: github.com/kedabot/kedabot/bot, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/internal/pause, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/internal/alert, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/internal/fleet, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/internal/route, desc: imports point down}
        rules:
          files: ["${base-path}/internal/rules/**", "${base-path}/internal/manifest/**"]
          deny:
            - {pkg: github.com/kedabot/kedabot/bot, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/internal/pause, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/internal/alert, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/internal/fleet, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/internal/route, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/authz, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/k8s, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/scheduler, desc: imports point down}
        bottom:
          files: ["${base-path}/internal/keda/**", "${base-path}/internal/api/**", "${base-path}/internal/config/**", "${base-path}/internal/kube/**", "${base-path}/internal/leader/**", "${base-path}/internal/crontab/**", "${base-path}/internal/duration/**", "${base-path}/internal/spelling/**", "${base-path}/internal/yamlfault/**"]
          deny:
            - {pkg: github.com/kedabot/kedabot/bot, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/internal/pause, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/internal/alert, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/internal/fleet, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/internal/route, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/authz, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/k8s, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/scheduler, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/internal/rules, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/internal/manifest, desc: imports point down}
        product:
          files: ["!$test", "!${base-path}/cmd/sandbox/**", "!${base-path}/internal/sandbox/**", "!${base-path}/tools/**"]
          deny:
            - {pkg: github.com/kedabot/kedabot/internal/sandbox, desc: the sandbox is never linked into kedabot}
            - {pkg: github.com/kedacore, desc: it brings some 300 other modules}
        slack:
          files: ["!${base-path}/bot/internal/**"]
          deny:
            - {pkg: github.com/slack-go, desc: only bot/internal knows Slack}
    gosec:
      # Reading the files and running the programs that the operator names is the job.
      excludes: [G204, G304, G703]
    sloglint:
      no-mixed-args: false
    nolintlint:
      require-explanation: true
      require-specific: true
    testifylint:
      # A failed check need not stop a test that has more to say.
      disable: [require-error]
  exclusions:
    rules:
      # Tests hold made-up tokens, seed their random numbers, and name what a helper acts on.
      - path: _test\.go
        text: "G101|G404|always receives"

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/kedabot/kedabot]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
