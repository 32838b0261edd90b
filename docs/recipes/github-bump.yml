# Copy to .github/workflows/ and list your trees below. Needs patchq as a dev dependency.
# Opens a pull request when the queue carries over to `track` unattended, and fails with the conflicts when it does not.
name: bump

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

concurrency: bump

defaults:
  run:
    shell: bash

jobs:
  bump:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        tree: [demo]
    env:
      TREE: ${{ matrix.tree }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - run: npm ci

      - name: Carry the queue over
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          code=0
          npx --no-install patchq rebase --commit --no-tui \
            --output "markdown=$RUNNER_TEMP/body.md" --output "json=$RUNNER_TEMP/report.json" -- "$TREE" || code=$?
          if [[ -f $RUNNER_TEMP/body.md ]]; then cat "$RUNNER_TEMP/body.md" >> "$GITHUB_STEP_SUMMARY"; fi
          exit "$code"

      - name: Open the pull request
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          if [[ $(git rev-parse HEAD) == "$GITHUB_SHA" ]]; then exit 0; fi
          # One branch for each target, pushed once: a later run never overwrites what a reviewer added.
          branch="patchq/$TREE-$(jq -r '.trees[0].to.commit[:10]' "$RUNNER_TEMP/report.json")"
          pushed=$(git ls-remote origin "refs/heads/$branch")
          if [[ -z $pushed ]]; then git push origin "HEAD:refs/heads/$branch"; fi
          opened=$(gh pr list --head "$branch" --state all --json number --jq length)
          if [[ $opened == 0 ]]; then
            gh pr create --head "$branch" --base "$GITHUB_REF_NAME" \
              --title "$(git log -1 --format=%s)" --body-file "$RUNNER_TEMP/body.md"
            # The job's own token starts no other workflow, so the review is made here.
            npx --no-install patchq review --since "$GITHUB_SHA" --format markdown -- "$TREE" > "$RUNNER_TEMP/review.md"
            gh pr comment "$branch" --body-file "$RUNNER_TEMP/review.md"
          fi
