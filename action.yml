name: redgreen
description: Turns a failing test or a bug report into a proven fix, or judges a pull request, with a job summary, annotations and a patch
branding:
  icon: check-circle
  color: green

inputs:
  command:
    description: fix, verify, repro, explain or test; or build, which only puts redgreen in the cache
    default: fix
  path:
    description: The project's folder, whose dependencies an earlier step has installed
    default: .
  since:
    description: For verify, the revision before the change. On a pull request the default is its base, if actions/checkout has fetch-depth 2
    default: HEAD^
  accept-test-edits:
    description: With true, verify judges the change by the tests as it has edited them
    default: "false"
  issue:
    description: The URL of an issue to reproduce
    default: ""
  draft-pr:
    description: With true, pushes a new branch and opens a draft pull request for the patch
    default: "false"
  allow-network:
    description: With true, missing dependencies are installed. An issue or a pull request implies it
    default: "false"
  budget:
    description: Seconds for the search
    default: ""
  token:
    description: Reads the issue and opens the pull request. The tests never get it
    default: ${{ github.token }}
  artifact:
    description: The name of the artifact that holds the report and the patch; empty for none. In a matrix, the default gains the job's id and index
    default: redgreen
  binary:
    description: A redgreen binary to use, in place of one built from this Action's source
    default: ""

outputs:
  outcome:
    description: The outcome, such as verified, preserved, unconfirmed, reproduced or no_fix
    value: ${{ steps.run.outputs.outcome }}
  patch:
    description: The path of candidate.patch; empty without a patch
    value: ${{ steps.run.outputs.patch }}
  pull-request:
    description: The URL of the draft pull request; empty without one
    value: ${{ steps.run.outputs.pull-request }}
  artifact:
    description: The name of the artifact; empty without one
    value: ${{ steps.run.outputs.artifact }}
  folder:
    description: The folder that holds report.md, report.json and report.html
    value: ${{ steps.run.outputs.folder }}

# Inputs reach the scripts as variables, and never as a part of their text.
runs:
  using: composite
  steps:
    - name: Set up the sandbox
      if: inputs.command != 'build'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/sandbox.sh"
    - name: Name the build
      id: build
      if: inputs.binary == ''
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/build.sh" key
    - name: Look for an earlier build
      id: cache
      if: inputs.binary == ''
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/redgreen-bin
        key: ${{ steps.build.outputs.key }}
    - name: Build redgreen
      if: inputs.binary == '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/build.sh"
    # Saved at once, as a red job saves nothing at its end.
    - name: Keep the build
      if: inputs.binary == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/redgreen-bin
        key: ${{ steps.build.outputs.key }}
    - name: Run redgreen
      id: run
      if: inputs.command != 'build'
      shell: bash
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_ACCEPT_TEST_EDITS: ${{ inputs.accept-test-edits }}
        INPUT_ISSUE: ${{ inputs.issue }}
        INPUT_DRAFT_PR: ${{ inputs.draft-pr }}
        INPUT_ALLOW_NETWORK: ${{ inputs.allow-network }}
        INPUT_BUDGET: ${{ inputs.budget }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_ARTIFACT: ${{ inputs.artifact }}
        JOB_INDEX: ${{ strategy.job-index }}
        JOB_TOTAL: ${{ strategy.job-total }}
        INPUT_BINARY: ${{ inputs.binary }}
      run: bash "$GITHUB_ACTION_PATH/action/run.sh"
    - name: Upload the report
      if: always() && inputs.artifact != '' && steps.run.outputs.outcome != ''
      uses: actions/upload-artifact@v6
      with:
        name: ${{ steps.run.outputs.artifact }}
        path: ${{ steps.run.outputs.folder }}
