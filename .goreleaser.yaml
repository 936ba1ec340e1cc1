# scripts/release-check builds these archives and tries one.
version: 2
project_name: paydrill

builds:
  - main: ./cmd/paydrill
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/paydrill/paydrill/internal/shared/version.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - name_template: "paydrill_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    wrap_in_directory: true
    files: [README*, LICENSE*, docs, examples/README.md, examples/ci/*.yml]

checksum:
  name_template: checksums.txt
  algorithm: sha256

changelog:
  disable: true

# The archives stay in dist/: nothing is uploaded.
release:
  disable: true
