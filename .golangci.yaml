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
      # The order of the table in docs/architecture.md.
      rules:
        below-bot:
          files:
            - "${base-path}/internal/{terminal,pause,alert,window,admission,check,remedy,edit,request,lookup,preflight,validator,health,access,journal,outbox,fleet,route,intent,rules,explain,manifest,keda,api,config,kube,leader,parallel,refusal,crontab,duration,spelling,printable,facts}/**"
            - "${base-path}/{authz,k8s,scheduler}/**"
          deny:
            - {pkg: github.com/kedabot/kedabot/bot, desc: imports point down}
        below-life-cycles:
          files:
            - "!$test" # the rules' cases are read as a user's files are
            - "${base-path}/internal/{edit,request,lookup,preflight,validator,health,access,journal,outbox,fleet,route,intent,rules,explain,manifest,keda,api,config,kube,leader,parallel,refusal,crontab,duration,spelling,printable,facts}/**"
            - "${base-path}/{authz,k8s,scheduler}/**"
          deny:
            - {pkg: github.com/kedabot/kedabot/internal/terminal, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/internal/pause, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/internal/alert, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/internal/window, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/internal/admission, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/internal/check, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/internal/remedy, desc: imports point down}
        below-shared-steps:
          files:
            - "${base-path}/internal/{access,journal,outbox,fleet,route,intent,rules,explain,manifest,keda,api,config,kube,leader,parallel,refusal,crontab,duration,spelling,printable,facts}/**"
            - "${base-path}/{authz,k8s,scheduler}/**"
          deny:
            - {pkg: github.com/kedabot/kedabot/internal/edit, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/internal/request, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/internal/lookup, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/internal/preflight, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/internal/validator, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/internal/health, desc: imports point down}
        below-gate-and-records:
          files:
            - "${base-path}/internal/{intent,rules,explain,manifest,keda,api,config,kube,leader,parallel,refusal,crontab,duration,spelling,printable,facts}/**"
            - "${base-path}/{authz,k8s,scheduler}/**"
          deny:
            - {pkg: github.com/kedabot/kedabot/internal/access, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/internal/journal, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/internal/outbox, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/internal/fleet, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/internal/route, desc: imports point down}
        below-mechanics:
          files:
            - "${base-path}/internal/{rules,explain,manifest,keda,api,config,kube,leader,parallel,refusal,crontab,duration,spelling,printable,facts}/**"
          deny:
            - {pkg: github.com/kedabot/kedabot/internal/intent, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/authz, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/k8s, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/scheduler, desc: imports point down}
        below-rules:
          files:
            - "${base-path}/internal/{keda,api,config,kube,leader,parallel,refusal,crontab,duration,spelling,printable,facts}/**"
          deny:
            - {pkg: github.com/kedabot/kedabot/internal/rules, desc: imports point down}
            - {pkg: github.com/kedabot/kedabot/internal/explain, desc: imports point down}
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
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^api\.(OperationSpec\.(Intent|Automatic|Adopts|Renews|Undoes|AlsoUndoes|Bulk|Window)|Target\.HandsBack)$
          msg: only the codec in internal/intent knows the stored flags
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
      - path: internal/intent/codec(_test)?\.go
        linters: [forbidigo]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/kedabot/kedabot]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
