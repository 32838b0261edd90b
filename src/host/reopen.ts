import fs from "node:fs";
import { join } from "node:path";
import { type Bytes, fromText, type Text, toText } from "../base/bytes.js";
import { type Host, literal } from "./host.js";

/** Marks as conflicts the files below a folder whose staged change is not what the disk has. `isMeant` gets paths from there. */
export async function reopenMerged(host: Host, folder: Text, isMeant: (path: Bytes) => boolean): Promise<void> {
  const start = fromText(`${host.prefix}${folder}/`);
  const listed = async (...args: string[]): Promise<{ path: Bytes; fields: string[] }[]> => {
    const rows = await host.git([...args, "--raw", "-z", "--no-renames", "--", literal(folder)]);
    return [...rows.matchAll(/:([^\0]*)\0([^\0]*)\0/g)].map(([, row = "", path = ""]) => ({
      path,
      fields: row.split(" "),
    }));
  };
  const [staged, onDisk] = await Promise.all([listed("diff-index", "--cached", "HEAD"), listed("diff-files")]);
  const changed = new Set(onDisk.map(({ path }) => path));
  const input = staged.flatMap(({ path, fields: [oldMode, mode, oldId = "", id, status] }) => {
    const isInTheWay =
      status === "D" ? fs.existsSync(join(host.root, folder, toText(path.slice(start.length)))) : changed.has(path);
    if (status === "U" || !isInTheWay || !path.startsWith(start) || !isMeant(path.slice(start.length))) return [];
    const stages = [
      ...(status === "A" ? [] : [`${oldMode} ${oldId} 2`]),
      ...(status === "D" ? [] : [`${mode} ${id} 3`]),
    ];
    return [`0 ${"0".repeat(oldId.length)}`, ...stages].map((entry) => `${entry}\t${path}\0`);
  });
  if (input.length > 0) await host.git(["update-index", "-z", "--index-info"], { input: input.join("") });
}

/** Makes conflicts again of the files at or below some places that had one before they were staged. Git keeps their stages. */
export async function reopenResolved(host: Host, places: readonly Text[]): Promise<void> {
  const rows = await host.git(["ls-files", "-z", "--full-name", "--resolve-undo", "--", ...places.map(literal)]);
  // An entry of mode 0 takes the staged one away.
  const removals = rows.replace(/\d+ (\w+) \d(\t[^\0]*\0)/g, (_, id, path) => `0 ${"0".repeat(id.length)}${path}`);
  if (rows) await host.git(["update-index", "-z", "--index-info"], { input: removals + rows });
}
