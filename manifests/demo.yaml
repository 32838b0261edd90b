# yaml-language-server: $schema=../docs/schemas/manifest.json
# An example that needs no network. `npm ci` or `npm run demo` builds its upstream.
upstream:
  repo: .demo/upstream.git
  commit: ea9fa5d41345673eeefd8b454f94acd7bd8644ad
  ref: v1.0.0
  track: v*
patches:
  - 0001-count-the-last-word.patch
  - 0002-warn-through-the-host.patch
  - 0003-read-whole-blocks.patch
  - 0004-separate-fields-by-tabs.patch
