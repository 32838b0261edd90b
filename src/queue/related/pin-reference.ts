// A reference to the pin.

import { posix } from "node:path";
import type { Bytes } from "../../base/bytes.js";
import { required } from "../../base/collections.js";
import { findOccurrences, type Occurrence, withValues } from "../../manifest/references/occurrences.js";
import { filled, type ReferenceValues } from "../../manifest/references/text.js";
import { otherManifests } from "../../session/shared-folder.js";
import { Mismatch, pinNamesOf, type Referenced, requireCount } from "./referrer.js";

/** Values that only the same upstream has. */
const UNIQUE = new Set(["commit", "archive", "sha256", "sha512", "integrity"]);

/** This tree's places in the file. Each may have any of the `known` values, of which the last are the oldest. */
export function placesOfPin(referenced: Referenced, known: readonly ReferenceValues[]): Occurrence[] {
  const { session, reference, data } = referenced;
  const found = findOccurrences(data, reference.text, known);
  if (found.length === 0)
    throw new Mismatch(
      referenced,
      `this file lacks the text \`${filled(reference.text, required(known.at(-1))).trimEnd()}\``,
      {
        line: findOccurrences(data, reference.text)[0]?.line,
        way: `if it names a new version, follow that with: patchq refresh ${session.word}\nor correct the file, or the reference`,
      },
    );
  if (reference.count !== undefined || (found.length > 1 && !isUnique(referenced))) requireCount(referenced, found);
  return found;
}

/** The file with the first of the `known` values. */
export function withPin(referenced: Referenced, known: readonly ReferenceValues[]): Bytes {
  const [found, values] = [placesOfPin(referenced, known), required(known[0])];
  const rewritten = withValues(referenced.data, found, values);
  if (rewritten !== referenced.data) refuseLeftovers(referenced, known);
  return rewritten;
}

/** Whether a match can only be this tree's. Two trees may be parts of one upstream. */
export function isUnique({ session: { manifest, source }, reference }: Referenced): boolean {
  return (
    pinNamesOf(reference).some((name) => UNIQUE.has(name)) &&
    !otherManifests(source.project, manifest).some(
      ({ pin, references }) =>
        pin.source === manifest.pin.source && references?.some(({ file }) => file === reference.file),
    )
  );
}

/** Refuses to write half of a bump, where the other half is in plain sight and no placeholder reaches it. */
function refuseLeftovers(referenced: Referenced, [next, ...earlier]: readonly ReferenceValues[]): void {
  const { file, text } = referenced.reference;
  const checksum = /\b[0-9a-f]{32,}\b/.exec(text)?.[0];
  if (checksum)
    throw new Mismatch(referenced, `the new version would stand beside the old checksum ${checksum}`, {
      way: "use a placeholder for that checksum, or take it out of the reference",
    });
  const words: readonly string[] = posix.basename(file).match(/\d+(?:\.\d+)+/g) ?? [];
  const version = earlier.map((values) => values.version).find((one) => one && words.includes(one));
  if (version && version !== next?.version)
    throw new Mismatch(
      referenced,
      `this file has the version ${version} in its name, and a reference cannot change that`,
      {
        way: "if it is a recipe, name it with `recipe`; or rename it, also in the reference",
      },
    );
}
