// Finds the files of a commit that are Git LFS pointers.
import type { Bytes } from "../base/bytes.js";
import { baseName } from "../base/paths.js";
import type { TreeEntry } from "../objects/model.js";
import { EMPTY_TREE } from "../objects/tree.js";
import { parseRawDiff } from "./changes.js";
import { writeBlob } from "./loose.js";
import { git } from "./run.js";
import { withEmptyRepository } from "./scratch.js";

/** Git walks a large tree many times faster than `Tree.files`. */
export async function attributeFiles(gitDir: string, commit: string): Promise<Map<Bytes, TreeEntry>> {
  const args = ["diff-tree", "-r", "-z", "--raw", "--no-renames", EMPTY_TREE, commit, "--", "*.gitattributes"];
  const changes = [...parseRawDiff(await git(args, { gitDir, env: { GIT_LITERAL_PATHSPECS: "0" } }))];
  return new Map(
    changes.flatMap(({ path, after }) =>
      baseName(path) === ".gitattributes" && after?.mode.startsWith("100") ? [[path, after]] : [],
    ),
  );
}

/** The paths to which `attributes`, the contents of some .gitattributes files, give the filter `lfs`. */
export function filteredByLfs(attributes: ReadonlyMap<Bytes, Bytes>, paths: readonly Bytes[]): Promise<Set<Bytes>> {
  return withEmptyRepository(async (gitDir) => {
    const entries = [...attributes].map(([path, data]) => `100644 ${writeBlob(gitDir, data)}\t${path}\0`);
    await git(["update-index", "-z", "--index-info"], { gitDir, input: entries.join("") });
    const input = paths.map((path) => `${path}\0`).join("");
    const output = await git(["check-attr", "--cached", "-z", "--stdin", "filter"], { gitDir, input });
    const rows = [...output.matchAll(/([^\0]*)\0filter\0([^\0]*)\0/g)];
    return new Set(rows.flatMap(([, path = "", value]) => (value === "lfs" ? [path] : [])));
  });
}
