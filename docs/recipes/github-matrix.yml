# Copy to .github/workflows/. One drift job for each tree. Needs patchq as a dev dependency.
name: drift

on:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  list:
    runs-on: ubuntu-latest
    outputs:
      trees: ${{ steps.list.outputs.trees }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - run: npm ci
      - id: list
        run: |
          trees=$(npx --no-install patchq list --json | jq -c '[.trees[].name]')
          echo "trees=$trees" >> "$GITHUB_OUTPUT"

  drift:
    needs: list
    if: needs.list.outputs.trees != '[]'
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        tree: ${{ fromJSON(needs.list.outputs.trees) }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - run: npm ci
      - env:
          TREE: ${{ matrix.tree }}
        run: npx --no-install patchq drift --releases --format github --output "markdown=$GITHUB_STEP_SUMMARY" -- "$TREE"
