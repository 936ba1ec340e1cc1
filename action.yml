name: paydrill
description: Judge a payment webhook receiver against its provider's rules, with a job summary and annotations.
branding: {icon: check-circle, color: green}

inputs:
  url:
    description: The receiver's webhook URL. Leave it out to use the targets in paydrill.yaml.
  provider:
    description: A provider's name, or the path of a profile.
  secret:
    description: The webhook secret.
  probe-url:
    description: A URL holding {id} that answers a payment's state and effects.
  wait:
    description: How long to wait for the receiver to come up, such as 60s.
  args:
    description: More arguments for paydrill check, one a line and with no quotes, such as --only=signature/*.
  working-directory:
    description: Where to run, and so where paydrill.yaml is looked for.
    default: .
  reports:
    description: The folder for the JSON, JUnit, HTML and Markdown reports, from the working directory.
    default: paydrill-reports
  binary:
    description: A paydrill program to use. Without it, the action builds its own source, and leaves the job's Go as it is.

outputs:
  exit-code:
    description: 0 if the receiver conforms, 1 if it is at fault, 2 if it could not be tested.
    value: ${{ steps.check.outputs.exit-code }}

# Inputs reach the shell only through env, where no value can be read as code.
runs:
  using: composite
  steps:
    # setup-go changes the Go of every later step, so it is only for a runner that has none.
    - id: go
      if: inputs.binary == ''
      shell: bash
      run: command -v go >/dev/null || echo "missing=true" >>"$GITHUB_OUTPUT"

    - if: steps.go.outputs.missing == 'true'
      uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false # it can only key on files inside the workspace

    - id: build
      if: inputs.binary == ''
      shell: bash
      env:
        GOTOOLCHAIN: auto # Go 1.21 or later fetches the version in go.mod, for this step alone
        GOWORK: 'off'
      run: |
        binary="$RUNNER_TEMP/paydrill$(go env GOEXE)"
        go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$binary" ./cmd/paydrill
        echo "binary=$binary" >>"$GITHUB_OUTPUT"

    - id: check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_BINARY: ${{ inputs.binary || steps.build.outputs.binary }}
        INPUT_URL: ${{ inputs.url }}
        INPUT_PROVIDER: ${{ inputs.provider }}
        INPUT_SECRET: ${{ inputs.secret }}
        INPUT_PROBE_URL: ${{ inputs.probe-url }}
        INPUT_WAIT: ${{ inputs.wait }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_REPORTS: ${{ inputs.reports }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action-check"
