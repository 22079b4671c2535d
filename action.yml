name: podstall
description: Test a Kubernetes upgrade, or gate any other change, on real clusters.
branding: {icon: clock, color: blue}

inputs:
  old:
    description: The release, or the folder of binaries, that you run today. With `new`, the action runs `podstall upgrade`.
    default: ""
  new:
    description: The release, or the folder of binaries, that you want to move to.
    default: ""
  scenario:
    description: A scenario file, or the name of a built-in one. An upgrade needs none. With neither, the action judges the shards that earlier jobs ran.
    default: ""
  args:
    description: More arguments for `podstall upgrade`, `run` or `compare`. Quote as in a shell; nothing is expanded.
    default: ""
  shard:
    description: Run only this part of the rounds, as in 1/4, and leave the verdict to a later job.
    default: ""
  name:
    description: Names the artifacts. Give each gate in a workflow its own.
    default: podstall
  binary:
    description: A podstall to use in place of one built from this action's own source.
    default: ""

outputs:
  exit-code:
    description: podstall's exit code. Any but 0 also fails the step.
    value: ${{ steps.gate.outputs.exit-code }}
  results:
    description: The folder that holds the results, report.html and summary.md.
    value: ${{ steps.plan.outputs.results }}

runs:
  using: composite
  steps:
    - id: plan
      shell: bash
      env:
        OLD: ${{ inputs.old }}
        NEW: ${{ inputs.new }}
        SCENARIO: ${{ inputs.scenario }}
        ARGS: ${{ inputs.args }}
        SHARD: ${{ inputs.shard }}
        NAME: ${{ inputs.name }}
      run: '"$GITHUB_ACTION_PATH/scripts/action/action.sh" plan'

    - id: built
      if: inputs.binary == ''
      uses: actions/cache@v5
      with:
        path: ${{ steps.plan.outputs.program }}
        key: podstall-program-${{ runner.os }}-${{ runner.arch }}-${{ steps.plan.outputs.source }}
    - if: inputs.binary == '' && steps.built.outputs.cache-hit != 'true'
      uses: actions/setup-go@v6
      with:
        go-version: ${{ steps.plan.outputs.go }}
        cache: false
    - if: inputs.binary == '' && steps.built.outputs.cache-hit != 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action/action.sh" build'

    - id: binaries
      if: steps.plan.outputs.command != 'compare'
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.plan.outputs.binaries }}
        key: podstall-binaries-${{ runner.os }}-${{ runner.arch }}-${{ steps.plan.outputs.request }}
    - if: steps.plan.outputs.command == 'compare'
      uses: actions/download-artifact@v7
      with:
        pattern: ${{ inputs.name }}-shard-*
        path: ${{ steps.plan.outputs.results }}

    - id: gate
      shell: bash
      env:
        OLD: ${{ inputs.old }}
        NEW: ${{ inputs.new }}
        SCENARIO: ${{ inputs.scenario }}
        ARGS: ${{ inputs.args }}
        SHARD: ${{ inputs.shard }}
        NAME: ${{ inputs.name }}
        BINARY: ${{ inputs.binary }}
      run: '"$GITHUB_ACTION_PATH/scripts/action/action.sh" gate'

    # A gate that fails has fetched all that its next run needs. After a usage or harness error it may not have.
    - if: ${{ !cancelled() && steps.plan.outputs.command != 'compare' && steps.binaries.outputs.cache-hit != 'true' && contains(fromJSON('["0", "1", "3"]'), steps.gate.outputs.exit-code) }}
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.plan.outputs.binaries }}
        key: ${{ steps.binaries.outputs.cache-primary-key }}
    - if: ${{ !cancelled() && steps.gate.outputs.exit-code != '' }}
      uses: actions/upload-artifact@v6
      with:
        name: ${{ steps.plan.outputs.artifact }}
        path: ${{ steps.plan.outputs.results }}
        overwrite: true
