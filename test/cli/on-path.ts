import fs from "node:fs";
import { delimiter, join } from "node:path";
import { scratch } from "../support/git.js";
import { BIN } from "../support/world.js";

/** A PATH on which `patchq` is the built command line. */
export function pathWithPatchq() {
  const folder = scratch();
  fs.symlinkSync(BIN, join(folder, "patchq"));
  return `${folder}${delimiter}${process.env.PATH}`;
}
