import type { Bytes } from "../../base/bytes.js";
import { toText } from "../../base/bytes.js";
import { groupBy, required } from "../../base/collections.js";
import { PatchqError } from "../../base/error.js";
import { LIMITS } from "../../base/limits.js";
import { shellWord, shortId } from "../../base/text.js";
import type { NextEntry } from "../../manifest/list-edit.js";
import { rowsOf } from "../../manifest/list-edit.js";
import type { Pin } from "../../manifest/pin.js";
import { pinName } from "../../manifest/pin.js";
import { readFrom } from "../../manifest/queue-source.js";
import type { ReferenceValues } from "../../manifest/references.js";
import {
  findOccurrences,
  findRuns,
  LineCounter,
  lineFor,
  placeholdersOf,
  withRun,
  withValues,
} from "../../manifest/references.js";
import type { PatchEntry, Reference } from "../../manifest/schema.js";
import { PLACEHOLDER } from "../../manifest/schema.js";
import type { Problem } from "../../report/schema.js";
import type { Session } from "../../session/session.js";
import { isForeignPatch } from "../../session/shared-folder.js";
import { pinValues } from "../../upstream/pin-values.js";

/** A manifest, and where the files that it names are read from. */
export type Referrer = Pick<Session, "manifest" | "source" | "upstream" | "word" | "warnOnce">;

/** What ends or changes a name in CMake, make, Starlark or a shell. */
const NEEDS_QUOTING = /[\s"'`()[\]<>#$;&|*?\\]/;

/** Values that another dependency in the same file is unlikely to share. */
const UNIQUE = new Set(["commit", "archive", "sha256", "sha512", "integrity"]);

/** For `check`: the references that do not name the manifest's pin and queue. */
export async function checkReferences(session: Referrer): Promise<Problem[]> {
  const { references = [], pin } = session.manifest;
  const values = await valuesOf(session, pin);
  return references.flatMap((reference, index) => {
    const data = read(session, reference);
    const fault =
      data === undefined
        ? "this file does not exist"
        : isList(reference)
          ? listFault(session, data, filled(reference.text, values))
          : pinFault(data, reference, values);
    return fault
      ? [
          problem(
            session,
            index,
            fault,
            data && !isList(reference) ? findOccurrences(data, reference.text)[0]?.line : undefined,
          ),
        ]
      : [];
  });
}

/**
 * The files in which every reference names a new pin and queue. One that must change and cannot be found is an error.
 * A reference may name the base, the manifest's pin or already the new one, since a bot edits only some of them.
 */
export async function rewrittenReferences(
  session: Referrer,
  base: Pin,
  pin: Pin,
  next: readonly NextEntry[],
): Promise<Map<string, Bytes>> {
  const { manifest } = session;
  const { references = [] } = manifest;

  const values = await valuesOf(session, pin);
  const known = [values, await valuesOf(session, manifest.pin), await valuesOf(session, base)];
  const contents = new Map<string, Bytes>();
  for (const [index, reference] of references.entries()) {
    const names = placeholdersOf(reference.text).filter((name) => name !== "patch");
    const refuse = (fault: string): never => {
      const { code: _, message, ...details } = problem(session, index, fault);
      throw new PatchqError("reference-mismatch", `nothing was written: ${message}`, details);
    };
    const isSamePin = known.every((other) => names.every((name) => other[name] === values[name]));
    if (isSamePin && (!isList(reference) || isSameList(manifest.patches, next))) continue;
    const lacking = names.find((name) => !values[name]);
    if (lacking) refuse(`the pin ${pinName(pin) ?? shortId(pin.id)} has no {${lacking}}`);
    const data = contents.get(reference.file) ?? read(session, reference) ?? refuse("this file does not exist");
    const rewritten = isList(reference)
      ? withList(session, data, reference, known, next)
      : withPin(session, data, reference, known);
    contents.set(
      reference.file,
      rewritten ?? refuse(`this file lacks ${described(reference, required(known.at(-1)))}`),
    );
  }
  return contents;
}

/** For `refresh`: the pin that a person or a bot has put into a reference, if there is one. */
export async function pinInReferences(session: Referrer): Promise<Pin | undefined> {
  const {
    manifest: { references = [], pin },
    upstream,
    source: { project },
  } = session;
  const values = await valuesOf(session, pin);
  const found = new Map<string, Pin>();
  for (const reference of references.filter((one) => !isList(one))) {
    const data = read(session, reference);
    if (data === undefined || findOccurrences(data, reference.text, [values]).length > 0) continue;
    for (const { name, value } of findOccurrences(data, reference.text).flatMap(({ fields }) => fields)) {
      if (value === values[name] || !["commit", "ref", "version", "archive"].includes(name)) continue;
      const asTag = name === "version" && values.version && pin.ref ? pin.ref.replace(values.version, value) : value;
      // The same text may name another dependency, whose version upstream does not have.
      const named = await upstream.source
        .resolve(asTag, project.root)
        .then(async (one) => (await upstream.revision(one)).pin)
        .catch(ifUnknown);
      if (named && !found.get(named.id)?.ref) found.set(named.id, named);
    }
  }
  const [first, second] = found.values();
  if (!second) return first;
  const names = [...found.values()].map((one) => pinName(one) ?? shortId(one.id));
  const hint = `say which is meant: patchq rebase ${session.word} --to ${shellWord(required(names[0]))}`;
  throw new PatchqError("pin-mismatch", `the references name several new versions: ${names.join(", ")}`, {
    file: session.manifest.file,
    line: session.manifest.lineOf("references"),
    hint,
  });
}

function ifUnknown(thrown: unknown): undefined {
  if (thrown instanceof PatchqError && thrown.code === "unknown-ref") return undefined;
  throw thrown;
}

function withPin(
  session: Referrer,
  data: Bytes,
  { file, text }: Reference,
  known: readonly ReferenceValues[],
): Bytes | undefined {
  const found = findOccurrences(data, text, known);
  if (!placeholdersOf(text).some((name) => UNIQUE.has(name)))
    warnIfRepeated(
      session,
      file,
      found.map(({ line }) => line),
    );
  return found.length > 0 ? withValues(data, found, required(known[0])) : undefined;
}

function warnIfRepeated(session: Referrer, file: string, lines: readonly number[]): void {
  if (lines.length < 2) return;
  session.warnOnce({
    code: "reference-repeated",
    message: `a reference matches on lines ${lines.join(", ")}, and each was rewritten`,
    file,
    hint: "if one is another dependency's, run patchq undo and give a longer `text`",
  });
}

function withList(
  session: Referrer,
  source: Bytes,
  reference: Reference,
  known: readonly ReferenceValues[],
  next: readonly NextEntry[],
): Bytes | undefined {
  const { patches } = session.manifest;
  const text = filled(reference.text, required(known[0]));
  const old = known.map((values) => filled(reference.text, values)).find((one) => listsIn(source, one, patches));
  // A person may have changed the list before running the command. A part of the old list is no sign of that.
  const entries = next.map(({ entry }) => entry);
  const mayBeDone = old === undefined || entries.length > patches.length;
  if (mayBeDone && entries.length > 0 && holdsExactly(source, text, entries, patches)) return source;
  if (old === undefined) return undefined;
  const lists = required(listsIn(source, old, patches));
  const unfit = next.find(({ entry, was }) => entry.file !== was && NEEDS_QUOTING.test(entry.file));
  if (unfit)
    throw new PatchqError("usage", `nothing was written: this file cannot list the name ${unfit.entry.file}`, {
      file: reference.file,
      hint: "choose a name without spaces, quotes, brackets and the signs # $ ; & | * ? \\",
    });
  // The run of one variant's patches may stand under that variant's condition, even where the queue has no others.
  const isWhole = lists[0]?.length === patches.length && new Set(patches.map(conditionOf)).size > 1;
  const written = new Set<NextEntry>();
  let data = source;
  for (const list of lists) {
    const members = next.filter(({ entry }) => isWhole || conditionOf(entry) === conditionOf(required(list[0])));
    for (const member of members) written.add(member);
    const runs = findRuns(data, old, list);
    const twice = members.find(({ entry }) => runs.some(({ neighbours }) => neighbours.includes(entry.file)));
    if (twice)
      throw new PatchqError(
        "reference-mismatch",
        `nothing was written: this file would list ${twice.entry.file} twice`,
        {
          file: reference.file,
          hint: "remove that line, and run the command again",
        },
      );
    const lines = new LineCounter(data);
    warnIfRepeated(
      session,
      reference.file,
      runs.map(({ start }) => lines.at(start)),
    );
    for (const run of runs.reverse()) data = withRun(data, text, run, rowsOf(list, members));
  }
  for (const { entry } of next.filter((one) => one.was === undefined && !written.has(one))) {
    const hint = `add this line where the patches are listed: ${toText(lineFor(text, entry.file)).trim()}`;
    session.warnOnce({
      code: "reference-unplaced",
      message: `this file has no list yet to which ${entry.file} could be added`,
      file: reference.file,
      hint,
    });
  }
  return data;
}

/** The file lists each of `next`, and none of the patches that leave the queue. */
function holdsExactly(data: Bytes, text: string, next: readonly PatchEntry[], now: readonly PatchEntry[]): boolean {
  const [listed, had] = [new Set(listsIn(data, text, next)?.flat()), new Set(now.map(({ file }) => file))];
  const leaving = now.filter(({ file }) => !next.some((entry) => entry.file === file));
  return (
    listed.size > 0 &&
    next.every((entry) => listed.has(entry) || had.has(entry.file)) &&
    leaving.every((entry) => findRuns(data, text, [entry]).length === 0)
  );
}

/** The lists that a file holds: the whole queue, or else the patches of each `when` apart. Nothing, if it lacks one that it must have. */
function listsIn(data: Bytes, text: string, patches: readonly PatchEntry[]): PatchEntry[][] | undefined {
  const isThere = (list: readonly PatchEntry[]): boolean => findRuns(data, text, list).length > 0;
  if (patches.length === 0) return [];
  if (isThere(patches)) return [[...patches]];
  const groups = [...groupBy(patches, conditionOf).values()];
  // A build file for one system need not name another system's patches.
  const isMissing = (group: PatchEntry[]): boolean =>
    !isThere(group) && (!group[0]?.when || group.some((entry) => isThere([entry])));
  return groups.some(isMissing) || !groups.some(isThere) ? undefined : groups.filter(isThere);
}

function listFault({ manifest, source: { project } }: Referrer, data: Bytes, text: string): string | undefined {
  const lists = listsIn(data, text, manifest.patches);
  if (!lists) return `this file lacks ${described({ text }, {})}`;
  const isForeign = isForeignPatch(project, manifest);
  for (const list of lists) {
    for (const file of findRuns(data, text, list).flatMap((run) => run.neighbours)) {
      const isIn = (entries: readonly PatchEntry[]): boolean => entries.some((entry) => entry.file === file);
      if (isIn(list)) return `this file lists ${file} twice`;
      if (!isForeign(file) && !isIn(manifest.patches)) return `this file also lists ${file}, which is not in the queue`;
    }
  }
  return undefined;
}

function pinFault(data: Bytes, reference: Reference, values: ReferenceValues): string | undefined {
  const lacking = placeholdersOf(reference.text).find((name) => !values[name]);
  if (lacking) return `the pin has no {${lacking}}`;
  return findOccurrences(data, reference.text, [values]).length > 0
    ? undefined
    : `this file lacks ${described(reference, values)}`;
}

function problem({ manifest, word }: Referrer, index: number, message: string, line?: number): Problem {
  const { file, text } = required(manifest.references?.[index]);
  const correct = `correct the file, or the reference at ${manifest.file}:${manifest.lineOf("references", index)}`;
  const hint = isList({ text })
    ? correct
    : `if it names a new version, follow that with: patchq refresh ${word}\nor ${correct}`;
  return { code: "reference-mismatch", message, file, line, hint };
}

function described({ text }: Pick<Reference, "text">, values: ReferenceValues): string {
  const shown = `\`${filled(text, values).trimEnd()}\``;
  return isList({ text }) ? `a line ${shown} for each patch, in the queue's order` : `the text ${shown}`;
}

function valuesOf({ manifest, upstream }: Referrer, pin: Pin): Promise<ReferenceValues> {
  const wanted = new Set(
    manifest.references?.flatMap(({ text }) => placeholdersOf(text)).filter((name) => name !== "patch"),
  );
  return wanted.size > 0 ? pinValues(pin, upstream, wanted) : Promise.resolve({});
}

function read({ source }: Referrer, { file }: Reference): Bytes | undefined {
  return readFrom(source, file, LIMITS.manifestBytes);
}

function filled(text: string, values: ReferenceValues): string {
  return text.replace(PLACEHOLDER, (whole, name) => values[name] ?? whole);
}

function isList({ text }: Pick<Reference, "text">): boolean {
  return placeholdersOf(text).includes("patch");
}

function isSameList(now: readonly PatchEntry[], next: readonly NextEntry[]): boolean {
  return now.length === next.length && now.every(({ file }, index) => file === next[index]?.entry.file);
}

function conditionOf({ when = [] }: PatchEntry): string {
  return when.toSorted().join();
}
