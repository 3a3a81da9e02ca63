version: "2"

run:
  allow-serial-runners: true
  build-tags: [agents, exhaustive, guest, openclaw, packaging]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - rowserrcheck
    - unconvert
    - usestdlibvars
  settings:
    errcheck:
      # These fail the test by themselves. What they return is only for a closer look.
      exclude-functions:
        - (*github.com/approvald/approvald/test/internal/gatewaytest.Client).Fails
        - (*github.com/approvald/approvald/test/internal/gatewaytest.Client).Refused
    forbidigo:
      forbid:
        - pattern: ^os\.(Getenv|LookupEnv|ExpandEnv)$
          msg: add the variable to the program's settings struct
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|NewTimer|NewTicker)$
          msg: a pure package takes the time as an argument
    misspell:
      ignore-rules: [mosquitto] # a program
    nolintlint:
      require-explanation: true
      require-specific: true
    # Services meet only at the protos, and workers use what another team's worker could use.
    depguard:
      rules:
        approvald:
          files: ["**/services/approvald/**"]
          deny:
            - { pkg: github.com/approvald/approvald/services/edge, desc: services do not import each other }
            - { pkg: github.com/approvald/approvald/services/channel-, desc: services do not import each other }
        edge:
          files: ["**/services/edge/**"]
          deny:
            - { pkg: github.com/approvald/approvald/services/approvald, desc: services do not import each other }
            - { pkg: github.com/approvald/approvald/services/channel-, desc: services do not import each other }
        telegram:
          files: ["**/services/channel-telegram/**"]
          deny:
            - { pkg: github.com/approvald/approvald/services/approvald, desc: services do not import each other }
            - { pkg: github.com/approvald/approvald/services/edge, desc: services do not import each other }
            - { pkg: github.com/approvald/approvald/services/channel-qq, desc: services do not import each other }
            - { pkg: github.com/approvald/approvald/services/channel-slack, desc: services do not import each other }
        qq:
          files: ["**/services/channel-qq/**"]
          deny:
            - { pkg: github.com/approvald/approvald/services/approvald, desc: services do not import each other }
            - { pkg: github.com/approvald/approvald/services/edge, desc: services do not import each other }
            - { pkg: github.com/approvald/approvald/services/channel-telegram, desc: services do not import each other }
            - { pkg: github.com/approvald/approvald/services/channel-slack, desc: services do not import each other }
        slack:
          files: ["**/services/channel-slack/**"]
          deny:
            - { pkg: github.com/approvald/approvald/services/approvald, desc: services do not import each other }
            - { pkg: github.com/approvald/approvald/services/edge, desc: services do not import each other }
            - { pkg: github.com/approvald/approvald/services/channel-telegram, desc: services do not import each other }
            - { pkg: github.com/approvald/approvald/services/channel-qq, desc: services do not import each other }
        workers:
          files: ["**/services/channel-*/**", "**/examples/**", "!$test"]
          deny:
            - { pkg: github.com/approvald/approvald/internal, desc: a worker uses only the public SDK }
        # No SQL, gRPC, log or metric. forbidigo keeps the clock out.
        pure:
          files: ["**/internal/approval/*", "**/internal/policy/*", "**/internal/action/*", "**/internal/access/*", "!$test"]
          list-mode: strict
          allow:
            - bytes$
            - cmp$
            - context$
            - crypto/sha256
            - encoding/
            - errors$
            - fmt$
            - iter$
            - maps$
            - math$
            - net/url
            - path$
            - regexp$
            - slices$
            - strconv$
            - strings$
            - sync/atomic
            - time$
            - unicode
            - golang.org/x/text
            - google.golang.org/protobuf
            - github.com/approvald/approvald/proto
            - github.com/approvald/approvald/internal/chattext
            - github.com/approvald/approvald/internal/quorum
            - github.com/approvald/approvald/internal/commandline
            - github.com/approvald/approvald/internal/config
            - github.com/approvald/approvald/internal/programs
            - github.com/approvald/approvald/internal/risk
            - github.com/approvald/approvald/internal/sanitize
            - github.com/approvald/approvald/internal/settings
            - github.com/approvald/approvald/internal/shell
            - github.com/approvald/approvald/internal/words
            - github.com/approvald/approvald/services/approvald/internal/access
            - github.com/approvald/approvald/services/approvald/internal/approval
            - github.com/approvald/approvald/services/approvald/internal/fault
            - github.com/approvald/approvald/services/approvald/internal/keyring
            - github.com/approvald/approvald/services/approvald/internal/policy
            - github.com/approvald/approvald/services/approvald/internal/timestamp
        ledger:
          files: ["!**/services/approvald/**", "!$test"]
          deny:
            - { pkg: github.com/mattn/go-sqlite3, desc: only approvald opens the ledger }
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        text: a pure package
        path-except: internal/(approval|policy|action|access)/
      # Where settings are read, and tests.
      - linters: [forbidigo]
        path: (^|/)(internal/(settings|edgesettings|testdb)/|cli/settings\.go|daemon/settings\.go|channel/worker\.go|channeltest/|test/)|_test\.go$
      # The hooks read the variables of whichever agent calls them.
      - linters: [forbidigo]
        path: cmd/approvalctl/internal/(hook|pass)/

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/approvald/approvald]
