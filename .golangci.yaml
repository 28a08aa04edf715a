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
    - exhaustive
    - fatcontext
    - forbidigo
    - gochecknoinits
    - gocritic
    - gosec
    - intrange
    - lll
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
      # Imports point down the table in docs/architecture.md. Each rule keeps one folder from all that lie below it.
      rules:
        below-cmd:
          files: ["!$test", "${base-path}/{bot,internal/hold,internal/alert,internal/change,internal/cluster,internal/diagnose,k8s,authz,internal/config,scheduler,internal/keda,internal/api,internal/kube,internal/spelling}/**"]
          deny: [{pkg: github.com/kedabot/kedabot/cmd, desc: imports point down}]
        below-bot:
          files: ["!$test", "${base-path}/{internal/hold,internal/alert,internal/change,internal/cluster,internal/diagnose,k8s,authz,internal/config,scheduler,internal/keda,internal/api,internal/kube,internal/spelling}/**"]
          deny: [{pkg: github.com/kedabot/kedabot/bot, desc: imports point down}]
        below-hold:
          files: ["!$test", "${base-path}/{internal/alert,internal/change,internal/cluster,internal/diagnose,k8s,authz,internal/config,scheduler,internal/keda,internal/api,internal/kube,internal/spelling}/**"]
          deny: [{pkg: github.com/kedabot/kedabot/internal/hold, desc: imports point down}]
        below-alert:
          files: ["!$test", "${base-path}/{internal/change,internal/cluster,internal/diagnose,k8s,authz,internal/config,scheduler,internal/keda,internal/api,internal/kube,internal/spelling}/**"]
          deny: [{pkg: github.com/kedabot/kedabot/internal/alert, desc: imports point down}]
        below-change:
          files: ["!$test", "${base-path}/{internal/cluster,internal/diagnose,k8s,authz,internal/config,scheduler,internal/keda,internal/api,internal/kube,internal/spelling}/**"]
          deny: [{pkg: github.com/kedabot/kedabot/internal/change, desc: imports point down}]
        below-cluster:
          files: ["!$test", "${base-path}/{internal/diagnose,k8s,authz,internal/config,scheduler,internal/keda,internal/api,internal/kube,internal/spelling}/**"]
          deny: [{pkg: github.com/kedabot/kedabot/internal/cluster, desc: imports point down}]
        below-diagnose:
          files: ["!$test", "${base-path}/{k8s,authz,internal/config,scheduler,internal/keda,internal/api,internal/kube,internal/spelling}/**"]
          deny: [{pkg: github.com/kedabot/kedabot/internal/diagnose, desc: imports point down}]
        below-k8s:
          files: ["!$test", "${base-path}/{authz,internal/config,scheduler,internal/keda,internal/api,internal/kube,internal/spelling}/**"]
          deny: [{pkg: github.com/kedabot/kedabot/k8s, desc: imports point down}]
        below-authz:
          files: ["!$test", "${base-path}/{internal/config,scheduler,internal/keda,internal/api,internal/kube,internal/spelling}/**"]
          deny: [{pkg: github.com/kedabot/kedabot/authz, desc: imports point down}]
        below-config:
          files: ["!$test", "${base-path}/{scheduler,internal/keda,internal/api,internal/kube,internal/spelling}/**"]
          deny: [{pkg: github.com/kedabot/kedabot/internal/config, desc: imports point down}]
        below-scheduler:
          files: ["!$test", "${base-path}/{internal/keda,internal/api,internal/kube,internal/spelling}/**"]
          deny: [{pkg: github.com/kedabot/kedabot/scheduler, desc: imports point down}]
        below-keda:
          files: ["!$test", "${base-path}/{internal/api,internal/kube,internal/spelling}/**"]
          deny: [{pkg: github.com/kedabot/kedabot/internal/keda, desc: imports point down}]
        below-api:
          files: ["!$test", "${base-path}/{internal/kube,internal/spelling}/**"]
          deny: [{pkg: github.com/kedabot/kedabot/internal/api, desc: imports point down}]
        below-kube:
          files: ["!$test", "${base-path}/internal/spelling/**"]
          deny: [{pkg: github.com/kedabot/kedabot/internal/kube, desc: imports point down}]
        product:
          files: ["!$test", "!${base-path}/cmd/sandbox/**", "!${base-path}/internal/sandbox/**", "!${base-path}/tools/**"]
          deny:
            - {pkg: github.com/kedabot/kedabot/internal/sandbox, desc: the sandbox is never linked into kedabot}
            - {pkg: github.com/kedacore, desc: it brings some 300 other modules}
        slack:
          files: ["!${base-path}/bot/internal/**"]
          deny:
            - {pkg: github.com/slack-go, desc: only bot/internal knows Slack}
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^api\.(OperationSpec\.(Intent|Automatic|Adopts|Renews|Undoes|AlsoUndoes|Bulk|Window)|Target\.HandsBack)$
          msg: only the codec in the package intent knows the stored flags
        - pattern: ^keda\.RawText\.Reveal$
          msg: KEDA's errors can hold secrets, so say Scaler.Cause
    gosec:
      # Reading the files and running the programs that the operator names is the job.
      excludes: [G204, G304, G703]
    lll:
      line-length: 140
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
      # Markers and patterns cannot be wrapped, and nor can the YAML and JSON of fixtures.
      - source: '\+kubebuilder|regexp\.MustCompile'
        linters: [lll]
      - path: _test\.go|internal/sandbox/fixtures\.go
        linters: [lll]
      - path: internal/change/intent/codec(_test)?\.go
        linters: [forbidigo]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/kedabot/kedabot]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
