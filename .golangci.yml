version: "2"

run:
  build-tags: [live]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/seatcheck/seatcheck]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - ginkgolinter
    - gocognit
    - intrange
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  exclusions:
    presets: [std-error-handling]
  settings:
    gocognit:
      min-complexity: 25
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      enable-default-rules: true
      rules:
        - name: dot-imports
          arguments:
            - allowed-packages: &dotted [github.com/onsi/gomega, github.com/onsi/gomega/gstruct, github.com/onsi/ginkgo/v2, github.com/seatcheck/seatcheck/scenarios/suite]
    staticcheck:
      dot-import-whitelist: *dotted
    depguard:
      rules:
        connector:
          files: ["**/connector/**", "**/cmd/seat/*"]
          deny:
            - pkg: github.com/seatcheck/seatcheck/fakeopencode
              desc: the connector must not know the fake
            - pkg: github.com/seatcheck/seatcheck/scenarios
              desc: the connector must not know its judge
        fake:
          files: ["**/fakeopencode/**"]
          deny:
            - pkg: github.com/seatcheck/seatcheck/connector
              desc: the fake must not know the connector
            - pkg: github.com/seatcheck/seatcheck/scenarios
              desc: the fake must not know the scenarios
        shipped:
          files: ["**/connector/**", "**/fakeopencode/**", "**/cmd/seat/*", "!$test"]
          deny:
            - pkg: github.com/nats-io/nats-server
              desc: only the harness links the broker
            - pkg: github.com/onsi
              desc: only the harness and tests link Ginkgo and Gomega
        judge:
          files: ["**/scenarios/**", "**/internal/fidelity/**", "!**/scenarios/internal/inprocess/*"]
          deny:
            - pkg: github.com/seatcheck/seatcheck/connector
              desc: scenarios reach the connector through the in-process subject alone
        any-connector:
          files: ["**/scenarios/{suite,rig,history,invariant,race,explore,catalogue,blackbox,specs}/*", "!$test"]
          deny:
            - pkg: github.com/seatcheck/seatcheck/scenarios/internal/inprocess
              desc: only the front door links our connector
            - pkg: github.com/seatcheck/seatcheck/scenarios$
              desc: only the front door links our connector
