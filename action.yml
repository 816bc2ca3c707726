name: heapwright
description: Prove or refute the memory safety and contracts of C, Java and Viper, and write SARIF
branding: { icon: check-circle, color: green }

inputs:
  paths:
    description: Files, folders or a compile_commands.json, one a line
    default: "."
  arguments:
    description: Further options of `heapwright check`, split at white space
    default: ""
  allow-unknown:
    description: Whether an unknown verdict passes
    default: "true"
  baseline:
    description: An earlier SARIF log, whose findings pass; if empty, that of heapwright.toml, if any
    default: ""
  sarif:
    description: Where to write the SARIF log
    default: heapwright.sarif
  html:
    description: Where to write the HTML report; none if empty
    default: ""

outputs:
  sarif:
    description: The path of the SARIF log
    value: ${{ inputs.sarif }}
  exit-code:
    description: 0 passed, 1 a finding that is not accepted, 2 bad input, 3 unknown, 4 internal error
    value: ${{ steps.check.outputs.exit-code }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with: { python-version: "3.12", update-environment: false }

    - id: install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/heapwright"
        "$RUNNER_TEMP/heapwright/bin/pip" install --quiet "${GITHUB_ACTION_PATH}[pictures]"

    - uses: actions/cache@v6
      with:
        path: ${{ runner.temp }}/heapwright-cache
        key: heapwright-${{ runner.os }}-${{ github.job }}-${{ github.sha }}
        restore-keys: heapwright-${{ runner.os }}-${{ github.job }}-

    # Inputs arrive through the environment, so the shell never reads them as code.
    - id: check
      shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        ARGUMENTS: ${{ inputs.arguments }}
        ALLOW_UNKNOWN: ${{ inputs.allow-unknown }}
        BASELINE: ${{ inputs.baseline }}
        SARIF: ${{ inputs.sarif }}
        HTML: ${{ inputs.html }}
      run: |
        command=(check --sarif "$SARIF" --cache-dir "$RUNNER_TEMP/heapwright-cache")
        if [ -n "$HTML" ]; then command+=(--html "$HTML"); fi
        if [ -n "$BASELINE" ]; then command+=(--baseline "$BASELINE"); fi
        if [ "$ALLOW_UNKNOWN" = true ]; then command+=(--allow-unknown); fi
        while IFS= read -r path; do
          if [ -n "$path" ]; then command+=("$path"); fi
        done <<< "$PATHS"
        set -f
        code=0
        "$RUNNER_TEMP/heapwright/bin/heapwright" "${command[@]}" $ARGUMENTS || code=$?
        echo "exit-code=$code" >> "$GITHUB_OUTPUT"
        exit "$code"
