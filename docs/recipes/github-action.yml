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

jobs:
  patchq:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2 # review compares a pull request's merge commit with its first parent
          persist-credentials: false
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.PATCHQ_REPOSITORY }}
          ref: ${{ vars.PATCHQ_REF }}
          token: ${{ secrets.PATCHQ_TOKEN || github.token }}
          path: .patchq-action
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: ./.patchq-action
        with:
          command: ${{ github.event_name == 'pull_request' && 'check' || 'drift' }}
          files: |
            html=patchq.html
            json=patchq.json
      - uses: ./.patchq-action
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        with:
          command: review
          files: html=patchq-review.html
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: patchq
          path: |
            patchq.html
            patchq.json
            patchq-review.html
