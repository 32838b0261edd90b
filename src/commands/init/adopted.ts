import type { Bytes } from "../../base/bytes.js";
import type { FileChange } from "../../base/version.js";
import type { Manifest } from "../../manifest/manifest.js";
import { Namer } from "../../manifest/names/naming.js";
import type { Pin } from "../../manifest/pin.js";
import type { Project } from "../../manifest/project.js";
import type { PatchEntry } from "../../manifest/schema.js";
import { writeHeader } from "../../patch/header.js";
import type { Description } from "../../patch/model.js";
import { writeDiff } from "../../patch/write.js";
import type { Problem } from "../../report/schema.js";

/** An existing queue, in patchq's terms. */
export interface Adopted {
  patches: { entry: PatchEntry; source: Bytes; unpacked?: Bytes }[];
  warnings: Problem[];
  /** Where the patch files stay, if they are in the project already. */
  folder?: string;
  /** The series file there, which stays the list. */
  series?: string;
  fuzz?: number;
  whitespace?: Manifest["whitespace"];
  /** Where the queue turned out to start. */
  pin?: Pin;
  /** What the patches were written on, if their folder says so. */
  base?: Pin;
  /** A hunk's place is certain only if it was written on the pin, so that must not be assumed. */
  needsBase?: boolean;
}

/** Changes as new patch files. Those that change nothing that is vendored get none. */
export function writtenPatches(
  project: Project,
  manifest: Manifest,
  patches: { description: Description; changes: FileChange[] }[],
): Adopted["patches"] {
  const namer = new Namer(project.path(manifest.folder), []);
  return patches
    .filter(({ changes }) => changes.length > 0)
    .map(({ description, changes }) => ({
      entry: { file: namer.fromSubject(description.subject) },
      source: writeHeader(description) + writeDiff(changes),
    }));
}
