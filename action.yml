name: patchq
description: Check that a patch queue applies, show what a pull request changes in it, or report what the next bump will cost.

inputs:
  command:
    description: drift, check or review.
    default: drift
  trees:
    description: Tree names, separated by spaces or new lines. All trees when empty.
    default: ""
  since:
    description: For review, the commit to compare with. The default suits a pull request checked out with fetch-depth 2.
    default: HEAD^
  to:
    description: For drift, the upstream revision to judge against. Each manifest's track when empty.
    default: ""
  releases:
    description: For drift, true to judge every release up to the target.
    default: "false"
  fail-on:
    description: For drift, what fails the step, from conflict, blocked, proposed, sweep, gone and behind, or none.
    default: ""
  baseline:
    description: For drift, an earlier JSON report. Only findings that it lacks fail the step.
    default: ""
  files:
    description: Reports to write, one FORMAT=FILE a line.
    default: ""
  working-directory:
    description: The folder that holds manifests/. The baseline and files are relative to it.
    default: .
  summary:
    description: false to write no job summary.
    default: "true"
  annotations:
    description: false to write no annotations.
    default: "true"
  cache:
    description: true to keep upstream's source between runs. Only for public upstreams, since a pull request from a fork can read it.
    default: "false"

outputs:
  exit-code:
    description: 0 when nothing was found, 1 for a finding, 2 when patchq could not be built or run, 70 for a bug in patchq.
    value: ${{ steps.run.outputs.exit-code || '2' }}

runs:
  using: composite
  steps:
    - name: Build patchq
      id: build
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        # The packed package is built already, and has no source.
        if [[ -f dist/bin/patchq.js && ! -d src ]]; then exit 0; fi
        # A job's own npm settings may turn off the script that builds.
        npm ci --include=dev --ignore-scripts=false --no-audit --no-fund && exit 0
        echo "::error title=patchq could not run::The build of patchq failed, so nothing was checked."
        exit 2

    - name: Name the cache
      id: cache
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_TREES: ${{ inputs.trees }}
      run: |
        # A saved cache never changes, so the key moves on with the manifests and once a week.
        job=$(printf '%s\n' "$PWD" "$INPUT_COMMAND" "$INPUT_TREES" | git hash-object --stdin)
        pins=$(git ls-files --stage -- manifests | git hash-object --stdin)
        {
          echo "path=${PATCHQ_CACHE:-$RUNNER_TEMP/patchq-cache}"
          echo "prefix=patchq-$RUNNER_OS-$job-"
          echo "key=patchq-$RUNNER_OS-$job-$pins-$(date -u +%G-%V)"
        } >> "$GITHUB_OUTPUT"

    - name: Restore upstream objects
      id: restore
      if: inputs.cache == 'true'
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.cache.outputs.path }}
        key: ${{ steps.cache.outputs.key }}
        restore-keys: ${{ steps.cache.outputs.prefix }}

    - name: Run patchq
      id: run
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PATCHQ_CACHE: ${{ steps.cache.outputs.path }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_TREES: ${{ inputs.trees }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_TO: ${{ inputs.to }}
        INPUT_RELEASES: ${{ inputs.releases }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_FILES: ${{ inputs.files }}
        INPUT_SUMMARY: ${{ inputs.summary }}
        INPUT_ANNOTATIONS: ${{ inputs.annotations }}
      run: |
        refuse() { echo "::error title=patchq could not run::$1"; echo "exit-code=2" >> "$GITHUB_OUTPUT"; exit 2; }
        [[ $INPUT_COMMAND =~ ^(drift|check|review)$ ]] || refuse "command must be drift, check or review"
        for switch in "$INPUT_RELEASES" "$INPUT_SUMMARY" "$INPUT_ANNOTATIONS"; do
          [[ $switch =~ ^(true|false)$ ]] || refuse "releases, summary and annotations must be true or false"
        done

        out=$(mktemp -d "$RUNNER_TEMP/patchq.XXXXXX")
        args=("$INPUT_COMMAND" "--output=markdown=$out/summary")
        # A review has no findings to annotate.
        if [[ $INPUT_COMMAND == review ]]; then args+=("--since=$INPUT_SINCE"); else args+=("--output=github=$out/annotations"); fi
        # One step may choose its command by event, so the others ignore what is meant for drift.
        if [[ $INPUT_COMMAND == drift ]]; then
          if [[ $INPUT_TO ]]; then args+=("--to=$INPUT_TO"); fi
          if [[ $INPUT_RELEASES == true ]]; then args+=(--releases); fi
          if [[ $INPUT_FAIL_ON ]]; then args+=("--fail-on=$INPUT_FAIL_ON"); fi
          if [[ $INPUT_BASELINE ]]; then args+=("--baseline=$INPUT_BASELINE"); fi
        fi
        while read -r file; do
          if [[ $file ]]; then args+=("--output=$file"); fi
        done <<< "$INPUT_FILES"
        read -r -a trees <<< "${INPUT_TREES//$'\n'/ }"

        code=0
        node "$GITHUB_ACTION_PATH/dist/bin/patchq.js" "${args[@]}" -- "${trees[@]}" || code=$?
        # Node also exits with 1 when it cannot start or crashes. A finding always has a report.
        if [[ $code == 1 && ! -s $out/summary ]]; then code=2; fi
        if (( code > 1 )); then
          notice="Exit code $code is no finding: the result is missing or incomplete. The log has the cause."
          echo "::error title=patchq could not run::$notice"
          if [[ $INPUT_SUMMARY == true ]]; then printf '**patchq could not run.** %s\n\n' "$notice" >> "$GITHUB_STEP_SUMMARY"; fi
        fi
        if [[ $INPUT_SUMMARY == true && -f $out/summary ]]; then cat "$out/summary" >> "$GITHUB_STEP_SUMMARY"; fi
        if [[ $INPUT_ANNOTATIONS == true && -f $out/annotations ]]; then cat "$out/annotations"; fi
        echo "exit-code=$code" >> "$GITHUB_OUTPUT"
        exit "$code"

    # Saved here, because the usual post step is skipped when a finding fails the job.
    - name: Save upstream objects
      if: >-
        !cancelled() && inputs.cache == 'true' && steps.restore.outputs.cache-hit != 'true'
        && (steps.run.outputs.exit-code == '0' || steps.run.outputs.exit-code == '1')
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.cache.outputs.path }}
        key: ${{ steps.cache.outputs.key }}
