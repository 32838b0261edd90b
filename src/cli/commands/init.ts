import { MANY } from "../call.js";
import { command } from "../command.js";
import { flag } from "../flags.js";

export const initCommand = command({
  name: "init",
  operands: "NAME SOURCE",
  about: "Write a manifest for a repository, archive, submodule or recipe, and adopt the patches that you have",
  flags: {
    ref: flag.string("--ref <ref>", "the tag, branch, tag glob, commit or version to pin (default: upstream's HEAD)"),
    track: flag.string("--track <ref>", "the branch or tag glob that rebase and drift follow"),
    patches: flag.list(
      "--patches <path>",
      "adopt patch files in this order, a folder of them, a quilt series or a .patches list",
    ),
    fork: flag.string("--fork <repo>", "adopt a fork, one patch for each commit"),
    branch: flag.string("--branch <ref>", "the fork's branch (default: its HEAD)"),
    fromDir: flag.string("--from-dir <dir>", "adopt an edited copy of upstream as the first patch"),
    sha256: flag.string("--sha256 <hex>", "the checksum that the archive must have"),
    tree: flag.string("--tree <dir>", "the folder for the tree (default: vendor/NAME)"),
    mode: flag.choice("--mode <mode>", "how the tree is stored", ["checkout", "files", "submodule"]),
    subdir: flag.string("--subdir <dir>", "vendor only this folder of upstream"),
    include: flag.list("--include <glob>", "vendor only the files that match"),
    exclude: flag.list("--exclude <glob>", "leave out the files that match"),
    keep: flag.list("--keep <glob>", "in files mode, your own files in the tree, which patchq never changes"),
    submodules: flag.boolean("--submodules", "also vendor upstream's own submodules"),
  },
  common: ["ref", "track", "patches", "mode"],
  examples: [
    "init zlib https://github.com/madler/zlib.git --ref v1.3.1 --track 'v*'",
    "init zlib zlib-1.3.1.tar.xz --patches debian/patches",
    "init zlib zlib-1.3.1.tar.xz --patches patches/fix-build.patch patches/add-prefix.patch",
    "init zlib ports/zlib/portfile.cmake",
  ],
  async run(call) {
    // Files may follow a lone --patches, as a shell's glob gives them. With several, their order would be lost.
    const [name = "", source = "", ...files] = call.operands(2, call.flags.patches?.length === 1 ? MANY : 2).rest;
    const patches = call.flags.patches?.concat(files);
    const { init } = await import("../../commands/init/init.js");
    return call.report(await init({ ...call.flags, ...call.options, name, source, patches }));
  },
});
