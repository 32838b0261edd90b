import fs from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { type Bytes, toBuffer } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { readBytes, remove } from "../system/files.js";
import { gitProgram } from "../system/programs.js";
import { lendingTerminal } from "../system/terminal.js";
import { keepBytes } from "./repository.js";
import { git, userEnvironment } from "./run.js";

interface MergeInputs {
  /** Tools use it for highlighting. */
  name: string;
  base: Bytes;
  upstream: Bytes;
  patch: Bytes;
  /** The file as it stands, with markers. */
  merged: Bytes;
}

/**
 * Runs the user's `git mergetool` on one file and returns what it saved. The tool wants an index with three
 * stages, which the vendored tree must not get, so it works in a repository of its own at `folder`.
 */
export async function runMergetool(inputs: MergeInputs, folder: string, hostRoot: string): Promise<Bytes> {
  // git mergetool is a shell script that fails on quotes, tabs and leading dashes in names.
  const name = inputs.name.replace(/[^\w.-]|^-/g, "_");
  const place = { gitDir: join(folder, ".git"), workTree: folder };
  try {
    await git(["init", "--quiet", "--template=", folder]);
    const stages = await Promise.all(
      [inputs.base, inputs.upstream, inputs.patch].map(async (input, index) => {
        const id = await git(["hash-object", "-w", "--stdin"], { ...place, input });
        return `100644 ${id.trim()} ${index + 1}\t${name}\n`;
      }),
    );
    await git(["update-index", "--index-info"], { ...place, input: stages.join("") });
    keepBytes(place.gitDir);
    fs.writeFileSync(join(folder, name), toBuffer(inputs.merged));
    const options = { cwd: folder, env: userEnvironment(), extendEnv: false, stdio: "inherit", reject: false } as const;
    const args = [...(await toolSettings(hostRoot)), "mergetool"];
    const result = await lendingTerminal(() => execa(gitProgram(), args, options));
    if (result.signal === "SIGINT") throw new PatchqError("interrupted", "interrupted");
    const merged = readBytes(join(folder, name));
    if (!result.failed && merged !== undefined) return merged;
    throw new PatchqError("unresolved", "the merge tool did not finish the merge, so the file is as it was", {
      hint: "choose a tool with: git config merge.tool NAME",
    });
  } finally {
    remove(folder);
  }
}

/** The settings as git sees them from the host repository, as arguments. */
async function toolSettings(hostRoot: string): Promise<string[]> {
  const args = ["config", "-z", "--get-regexp", "^(merge|mergetool)\\."];
  const { stdout } = await execa(gitProgram(), args, {
    cwd: hostRoot,
    env: userEnvironment(),
    extendEnv: false,
    reject: false,
  });
  return stdout.split("\0").flatMap((setting) => (setting ? ["-c", setting.replace("\n", "=")] : []));
}
