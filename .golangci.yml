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
          files: ["!**/scenarios/suite/**", "!$test"]
          deny:
            - {pkg: github.com/onsi/ginkgo, desc: checks must also run without Ginkgo}
        providers-only-from-the-top:
          files: ["**/harness/*.go", "**/scenarios/*.go", "**/internal/drill/**", "**/internal/outbox/**", "**/internal/dialect/**", "!$test"]
          deny:
            - {pkg: github.com/paydrill/paydrill/harness/providers, desc: this layer works through the dialect alone}
        scenarios-below-suite:
          files: ["**/scenarios/*.go", "**/internal/drill/**", "!$test"]
          deny:
            - {pkg: github.com/paydrill/paydrill/scenarios/suite, desc: imports run one way}
            - {pkg: github.com/paydrill/paydrill/internal/cli, desc: imports run one way}
        harness-below-scenarios:
          files: ["**/harness/*.go", "**/internal/outbox/**", "**/internal/dialect/**", "!$test"]
          deny:
            - {pkg: github.com/paydrill/paydrill/scenarios, desc: imports run one way}
            - {pkg: github.com/paydrill/paydrill/internal/drill, desc: imports run one way}
            - {pkg: github.com/paydrill/paydrill/internal/cli, desc: imports run one way}
        outbox-below-harness:
          files: ["**/internal/outbox/**", "**/internal/dialect/**", "!$test"]
          deny:
            - {pkg: github.com/paydrill/paydrill/harness$, desc: imports run one way}
        dialect-at-the-bottom:
          files: ["**/internal/dialect/**"]
          deny:
            - {pkg: github.com/paydrill/paydrill/internal/outbox, desc: imports run one way}
formatters:
  enable: [gofmt]
