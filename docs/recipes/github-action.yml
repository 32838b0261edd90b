# Copy to .github/workflows/. Checks and reviews the queue on pull requests, and reports drift once a week.
# Set the repository variables PATCHQ_REPOSITORY (owner/name of your copy of patchq) and PATCHQ_REF (a commit in it).
# If that copy is private, also set the secret PATCHQ_TOKEN to a token that can read it.
name: patches

on:
  pull_request:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read
  pull-requests: write # only for the comment

jobs:
  patchq:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 2 # review compares a pull request's merge commit with its first parent
          persist-credentials: false
      - uses: actions/checkout@v6
        with:
          repository: ${{ vars.PATCHQ_REPOSITORY }}
          ref: ${{ vars.PATCHQ_REF }}
          token: ${{ secrets.PATCHQ_TOKEN || github.token }}
          path: .patchq-action
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - uses: ./.patchq-action
        with:
          command: ${{ github.event_name == 'pull_request' && 'check' || 'drift' }}
          files: |
            html=patchq.html
            json=patchq.json
      - uses: ./.patchq-action
        id: review
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        with:
          command: review
          files: |
            html=patchq-review.html
            markdown=patchq-review.md
      # A fork's token cannot comment, so its review is only in the job summary.
      - name: Put the review on the pull request
        id: comment
        if: >-
          !cancelled() && steps.review.outcome == 'success'
          && github.event.pull_request.head.repo.full_name == github.repository
        shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          MARK: <!-- patchq review -->
          QUEUE: manifests patches # add any patch folder that is elsewhere
        run: |
          issues="repos/$GITHUB_REPOSITORY/issues"
          { echo "$MARK"; cat patchq-review.md; } > "$RUNNER_TEMP/comment.md"
          earlier=$(gh api --paginate "$issues/$NUMBER/comments" \
            --jq '.[] | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARK))) | .id' | tail -n 1)
          read -r -a queue <<< "$QUEUE"
          if [[ $earlier ]]; then
            gh api --silent --method PATCH "$issues/comments/$earlier" --field "body=@$RUNNER_TEMP/comment.md"
          elif ! git diff --quiet HEAD^ HEAD -- "${queue[@]}"; then
            gh api --silent "$issues/$NUMBER/comments" --field "body=@$RUNNER_TEMP/comment.md"
          fi
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: patchq
          path: |
            patchq.html
            patchq.json
            patchq-review.html
