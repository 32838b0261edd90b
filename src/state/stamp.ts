import fs from "node:fs";
import { toBuffer } from "../base/bytes.js";
import { JOURNAL, type Project } from "../manifest/project.js";
import type { TreeReport } from "../report/schema.js";
import { writeAtomic } from "../system/files.js";

/**
 * Lets `apply` with nothing to do answer without parsing YAML or starting git. A stamp lists files with
 * their size, times and inode, and is valid only while none of them has changed. It is a cache: losing it only costs time.
 */
interface Stamp {
  version: 1;
  witnesses: [path: string, signature: string][];
  report: TreeReport;
}

/** `paths` are bytes, relative to the project. */
export function signatures(project: Project, paths: readonly string[]): Stamp["witnesses"] {
  return paths.map((path) => [path, signatureOf(project, path)]);
}

export function writeStamp(project: Project, witnesses: Stamp["witnesses"], report: TreeReport): void {
  const stamp: Stamp = { version: 1, witnesses, report };
  writeAtomic(
    project.path(project.stateFile(report.name, "stamp")),
    Buffer.from(JSON.stringify(stamp)).toString("latin1"),
  );
}

/** The report of the last `apply`, if nothing that it depended on has changed. */
export function readStamp(project: Project, name: string): TreeReport | undefined {
  try {
    const stamp = JSON.parse(fs.readFileSync(project.path(project.stateFile(name, "stamp")), "utf8")) as Stamp;
    const isBusy = [JOURNAL, project.stateFile(name, "pause")].some((file) => fs.existsSync(project.path(file)));
    const isValid =
      stamp.version === 1 && !isBusy && stamp.witnesses.every(([path, seen]) => signatureOf(project, path) === seen);
    return isValid ? stamp.report : undefined;
  } catch {
    return undefined;
  }
}

/** Changes whenever a file is written or replaced. Empty for a missing file. */
export function statSignature(stat: fs.Stats | undefined): string {
  return stat ? `${stat.size} ${stat.mtimeMs} ${stat.ctimeMs} ${stat.ino}` : "";
}

function signatureOf(project: Project, path: string): string {
  const full = Buffer.concat([Buffer.from(`${project.root}/`), toBuffer(path)]);
  try {
    const stat = fs.lstatSync(full, { throwIfNoEntry: false });
    if (stat?.isDirectory()) return "folder";
    return stat?.isSymbolicLink()
      ? `${statSignature(stat)} ${statSignature(fs.statSync(full, { throwIfNoEntry: false }))}`
      : statSignature(stat);
  } catch {
    return "";
  }
}
