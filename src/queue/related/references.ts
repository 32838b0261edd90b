import fs from "node:fs";
import type { Bytes } from "../../base/bytes.js";
import { getOrCreate, required } from "../../base/collections.js";
import { hasCode, PatchqError } from "../../base/error.js";
import { shortId } from "../../base/text.js";
import type { NextEntry } from "../../manifest/list-edit.js";
import { type Pin, pinName } from "../../manifest/pin.js";
import type { ReferenceValues } from "../../manifest/references/text.js";
import type { Reference } from "../../manifest/schema.js";
import type { Problem } from "../../report/schema.js";
import { ifPossible } from "../../system/files.js";
import { requireList, withList } from "./list-reference.js";
import { placesOfPin, withPin } from "./pin-reference.js";
import { isList, Mismatch, pinNamesOf, type Referenced, type Referrer, readReferenced, valuesOf } from "./referrer.js";

type Change = [session: Referrer, base: Pin, pin: Pin, next: readonly NextEntry[]];

/** Signs that have a meaning to some build, which a percent sign in an address has not. */
const SPECIAL = /[^\p{L}\p{N}_.+/@~=:%-]|%(?![0-9A-Fa-f]{2})/gu;

/** For `check`: the references that do not name the manifest's pin and queue. */
export async function checkReferences(session: Referrer): Promise<(Problem & { faults: Mismatch["fault"][] })[]> {
  const { references = [], pin } = session.manifest;
  const values = await valuesOf(session, pin);
  return references.flatMap((reference) => {
    try {
      const referenced = open(session, reference, readReferenced(session, reference), pin, values);
      if (isList(reference)) requireList(referenced, values);
      else placesOfPin(referenced, [values]);
      return [];
    } catch (thrown) {
      if (!(thrown instanceof Mismatch)) throw thrown;
      return { ...problemOf(thrown), faults: [{ ...thrown.fault, file: reference.file, text: reference.text }] };
    }
  });
}

/** For `drift`: why a rebase would be refused. */
export function foreseeReferences(...change: Change): Promise<Problem[]> {
  return rewritten(...change).then(
    () => [],
    (thrown) => [problemOf(thrown, "a rebase would stop: ")],
  );
}

/** The files in which every reference names a new pin and queue. One that must change and cannot is an error. */
export function rewrittenReferences(...change: Change): Promise<Map<string, Bytes>> {
  return rewritten(...change).catch((thrown) => {
    const { code: _, message, ...details } = problemOf(thrown, "nothing was written: ");
    throw new PatchqError("reference-mismatch", message, details);
  });
}

/** A reference may name the base, the manifest's pin or already the new one, since a bot edits only some of them. */
async function rewritten(...[session, base, pin, next]: Change): Promise<Map<string, Bytes>> {
  const { references = [], patches } = session.manifest;
  const values = await valuesOf(session, pin);
  const known = [values, await valuesOf(session, session.manifest.pin), await valuesOf(session, base)];
  const isSameList = patches.length === next.length && patches.every(({ file }, n) => file === next[n]?.entry.file);
  const contents = new Map<string, Bytes>();
  // Through symlinks, two references may have different names for one file.
  const names = new Map<string, string>();
  for (const reference of references) {
    const isSamePin = known.every((other) => pinNamesOf(reference).every((name) => other[name] === values[name]));
    if (isSamePin && (isSameList || !isList(reference))) continue;
    const real = ifPossible(() => fs.realpathSync(session.source.project.path(reference.file))) ?? reference.file;
    const file = getOrCreate(names, real, () => reference.file);
    const referenced = open(session, reference, contents.get(file) ?? readReferenced(session, reference), pin, values);
    refuseCode(referenced, values, required(known.at(-1)));
    contents.set(file, isList(reference) ? withList(referenced, known, next) : withPin(referenced, known));
  }
  return contents;
}

function open(
  session: Referrer,
  reference: Reference,
  data: Bytes | undefined,
  pin: Pin,
  values: ReferenceValues,
): Referenced {
  if (data === undefined) throw new Mismatch({ session, reference }, "this file does not exist", { what: "no file" });
  const lacking = pinNamesOf(reference).find((name) => !values[name]);
  if (!lacking) return { session, reference, data };
  throw new Mismatch({ session, reference }, `the pin ${pinName(pin) ?? shortId(pin.id)} has no {${lacking}}`, {
    what: lacking,
    way: "choose a version that has one, or change the reference",
  });
}

/** Upstream chooses its tags, and the build would run `v2$(id)`. A sign that the old value has is known to be harmless there. */
function refuseCode(referenced: Referenced, values: ReferenceValues, old: ReferenceValues): void {
  for (const name of pinNamesOf(referenced.reference)) {
    const sign = values[name]?.match(SPECIAL)?.find((one) => !old[name]?.includes(one));
    if (sign)
      throw new Mismatch(
        referenced,
        `the {${name}} ${values[name]} has the sign ${sign}, which a build may take for code`,
        {
          way: "choose another version, or use {commit} or a checksum in the reference",
        },
      );
  }
}

function problemOf(thrown: unknown, prefix = ""): Problem {
  if (!hasCode(thrown, "reference-mismatch")) throw thrown;
  return { code: thrown.code, message: prefix + thrown.message, ...thrown.details };
}
