import fs from "node:fs";
import { dirname } from "node:path";
import { type Bytes, toBuffer } from "../base/bytes.js";
import type { Write } from "../replay/model.js";
import type { Problem } from "../report/schema.js";
import { type Project, STATE } from "./project.js";

/** Keeps plain copies of what is about to be discarded, and returns a warning that says where. patchq never deletes them. */
export function saveCopies(project: Project, name: string, what: string, files: readonly Write[]): Problem[] {
  const present = files.filter((file) => file.version);
  if (present.length === 0) return [];
  fs.mkdirSync(project.path(`${STATE}/saved`), { recursive: true });
  const folder = fs.mkdtempSync(
    project.path(`${STATE}/saved/${new Date().toISOString().replace(/\D/g, "").slice(0, 14)}-${name}-`),
  );
  for (const { path, version } of present) {
    const target = (inside: Bytes): Buffer => Buffer.concat([Buffer.from(`${folder}/`), toBuffer(inside)]);
    fs.mkdirSync(target(dirname(path)), { recursive: true });
    // A symlink is kept as a file that holds its target.
    fs.writeFileSync(target(path), toBuffer(version?.data ?? ""), { mode: version?.mode === "100755" ? 0o777 : 0o666 });
  }
  return [{ code: "saved", message: `${what} saved in ${project.relative(folder)}` }];
}
