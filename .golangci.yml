version: "2"
run:
  allow-serial-runners: true
  build-tags: [release]
linters:
  default: standard
  enable: [copyloopvar, depguard, durationcheck, errorlint, gochecknoinits, ginkgolinter, nilerr, unconvert, usestdlibvars, wastedassign]
  exclusions:
    presets: [std-error-handling]
  settings:
    staticcheck:
      dot-import-whitelist: [github.com/onsi/gomega, github.com/onsi/ginkgo/v2]
    ginkgolinter:
      # It would turn Expect(a == b).To(Equal(want)) into a test of a against b alone.
      suppress-compare-assertion: true
    depguard:
      rules:
        docker-only-in-container:
          files: ["!**/harness/container/**"]
          deny:
            - {pkg: github.com/testcontainers, desc: only harness/container may bring in a Docker client}
        ginkgo-only-in-suite:
          files: ["!**/scenarios/suite/**", "!**/scenarios/conformance/**", "!**/internal/judging/specs/**", "!$test"]
          deny:
            - {pkg: github.com/onsi/ginkgo, desc: checks must also run without Ginkgo}
        providers-only-from-the-top:
          files: ["**/harness/*.go", "**/scenarios/*.go", "**/internal/provider/**", "**/internal/judging/**", "**/internal/sandbox/outbox/**", "!$test"]
          deny:
            - {pkg: github.com/paydrill/paydrill/harness/providers, desc: this layer works through the dialect alone}
        cli-at-the-top:
          files: ["$all", "!**/cmd/**", "!**/internal/cli/**", "!$test"]
          deny:
            - {pkg: github.com/paydrill/paydrill/internal/cli, desc: imports run one way}
        support-below-inspector:
          files: ["**/internal/support/**", "!$test"]
          deny:
            - {pkg: github.com/paydrill/paydrill/internal/sandbox, desc: imports run one way}
            - {pkg: github.com/paydrill/paydrill/harness$, desc: imports run one way}
            - {pkg: github.com/paydrill/paydrill/scenarios, desc: imports run one way}
        checks-below-suite:
          files: ["**/scenarios/*.go", "!$test"]
          deny:
            - {pkg: github.com/paydrill/paydrill/scenarios/suite, desc: imports run one way}
        judging-below-checks:
          files: ["**/internal/judging/**", "!$test"]
          deny:
            - {pkg: github.com/paydrill/paydrill/scenarios, desc: imports run one way}
            - {pkg: github.com/paydrill/paydrill/harness$, desc: imports run one way}
            - {pkg: github.com/paydrill/paydrill/internal/sandbox, desc: imports run one way}
            - {pkg: github.com/paydrill/paydrill/internal/support, desc: imports run one way}
        delivery-below-judge:
          files: ["**/internal/judging/delivery/**", "**/internal/judging/probe/**", "!$test"]
          deny:
            - {pkg: github.com/paydrill/paydrill/internal/judging/judge, desc: imports run one way}
            - {pkg: github.com/paydrill/paydrill/reports, desc: imports run one way}
        reference-apart:
          files: ["**/internal/judging/reference/**", "!$test"]
          deny:
            - {pkg: github.com/paydrill/paydrill/internal, desc: a bug shared with the providers would cancel out}
            - {pkg: github.com/paydrill/paydrill/harness, desc: a bug shared with the providers would cancel out}
        harness-below-judging:
          files: ["**/harness/*.go", "**/internal/sandbox/**", "!**/internal/sandbox/inspector/**", "!$test"]
          deny:
            - {pkg: github.com/paydrill/paydrill/scenarios, desc: imports run one way}
            - {pkg: github.com/paydrill/paydrill/internal/judging, desc: imports run one way}
            - {pkg: github.com/paydrill/paydrill/internal/support, desc: imports run one way}
        outbox-below-harness:
          files: ["**/internal/sandbox/outbox/**", "!$test"]
          deny:
            - {pkg: github.com/paydrill/paydrill/harness$, desc: imports run one way}
        provider-and-shared-at-the-bottom:
          files: ["**/internal/provider/**", "**/internal/shared/**", "!$test"]
          deny:
            - {pkg: github.com/paydrill/paydrill/internal/judging, desc: imports run one way}
            - {pkg: github.com/paydrill/paydrill/internal/sandbox, desc: imports run one way}
            - {pkg: github.com/paydrill/paydrill/internal/support, desc: imports run one way}
            - {pkg: github.com/paydrill/paydrill/harness$, desc: imports run one way}
            - {pkg: github.com/paydrill/paydrill/scenarios, desc: imports run one way}
            - {pkg: github.com/paydrill/paydrill/reports, desc: imports run one way}
        shared-below-provider:
          files: ["**/internal/shared/**", "!$test"]
          deny:
            - {pkg: github.com/paydrill/paydrill/internal/provider, desc: imports run one way}
        books-below-dialect:
          files: ["**/internal/provider/books/**", "!$test"]
          deny:
            - {pkg: github.com/paydrill/paydrill/internal/provider, desc: imports run one way}
            - {pkg: github.com/paydrill/paydrill/harness, desc: imports run one way}
formatters:
  enable: [gofmt]
