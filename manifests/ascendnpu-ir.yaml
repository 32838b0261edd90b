# yaml-language-server: $schema=../docs/schemas/manifest.json
# AscendNPU-IR as AKG builds it. The patch is AKG's work, so it is read from AKG's repository.
upstream:
  repo: https://github.com/Ascend/AscendNPU-IR.git
  commit: 428ab8fdab46a879c7349caba4cde705bc8c9bb6
  ref: v1.1.0-post2
  track: master
patches:
  - file: 0001-adapter-akg.patch
    from:
      repo: https://github.com/mindspore-ai/akg.git
      commit: 8a0f572a7c22497c7602db54ef8fc4cfefb6a627
      path: akg-mlir/third-party/patch/ascendnpu-ir/0001-adapter-akg.patch
