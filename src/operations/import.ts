import fs from "node:fs";
import { tmpdir } from "node:os";
import { join, posix, resolve } from "node:path";
import { type Bytes, fromText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { LIMITS } from "../base/limits.js";
import { listPaths } from "../base/paths.js";
import { count, redact } from "../base/text.js";
import { type ImportTree, type Recovery, recoverPage } from "../import/recover.js";
import { describePatch } from "../patch/description.js";
import { splitMbox } from "../patch/mail.js";
import { queueInFolder } from "../project/patch-folder.js";
import type { Item, Plan } from "../project/plan.js";
import { patchLocation } from "../project/queue.js";
import { Files, writesOf } from "../replay/files.js";
import { stepFromChanges } from "../replay/step.js";
import { readVersions } from "../replay/tree.js";
import type { Problem, Report } from "../report/schema.js";
import { ifExists, readLimited, remove } from "../system/files.js";
import { bestFit } from "./fit.js";
import { subjectFromName } from "./naming.js";
import type { CarryOptions } from "./rebase.js";
import { reshape, type Shaping } from "./shape.js";

export interface ImportOptions extends CarryOptions {
  /** A file, a folder, an mbox or a URL; or the bytes themselves. */
  source: string | { bytes: Bytes };
  after?: string;
  /** Add what has a place, and save the rest beside the patch. */
  partial?: boolean;
}

/** One patch or page to import. `name` is the file name to keep, if it has one worth keeping. */
interface Incoming {
  shown: string;
  name?: string;
  strip?: number;
  bytes: Bytes;
}

/** Adds patches to the queue. Clean ones keep their bytes; anything else is recovered against the tree. */
export function importPatches(options: ImportOptions): Promise<Report> {
  return reshape("import", options, async (shaping) => {
    const { session, base, items, find } = shaping;
    const at = options.after === undefined ? items.length : items.indexOf(find(options.after)) + 1;
    const files = new Files(base.tree);
    for (const item of items.slice(0, at)) files.apply(item.changes);
    const added: Item[] = [];
    const extras: NonNullable<Plan["extras"]> = [];
    const problems: Problem[] = [];
    for (const incoming of await gather(options)) {
      let item = await asItIs(incoming, files, shaping);
      if (!item) {
        const recovery = await recoverPage(incoming.bytes, importTree(files, [...items.slice(0, at), ...added]), {
          file: incoming.shown,
        });
        item = recovered(incoming, recovery, shaping);
        const left = recovery.leftovers.map(({ pageLine, path, reason }) => ({
          code: "unplaced",
          message: path ? `${path}: ${reason}` : reason,
          file: incoming.shown,
          line: pageLine,
        }));
        (options.partial && item ? session.warnings : problems).push(...left);
        if (item && left.length > 0)
          extras.push({
            path: `${patchLocation(session.manifest, item.file)}.leftovers`,
            data: leftoverText(recovery),
          });
      }
      if (item) files.apply(item.changes);
      if (item) added.push(item);
    }
    if (problems.length > 0 && !(options.partial && added.length > 0)) {
      const next =
        added.length > 0
          ? "add the rest, and keep these beside the patch, by running the command again with --partial"
          : undefined;
      session.warnings.length = 0;
      return session.report("failed", { problems, next, from: { commit: base.commit.id, ref: base.pin.ref } });
    }
    session.warnings.push(...problems);
    for (const { path } of extras) session.warn("leftovers", `what has no place is saved in ${path}`);
    items.splice(at, 0, ...added);
    return { items, extras, subject: added.map(({ file }) => file).join(", ") };
  });
}

async function asItIs(
  { shown, name, strip, bytes }: Incoming,
  files: Files,
  { session, namer, items }: Shaping,
): Promise<Item | undefined> {
  const fit = await bestFit(bytes, shown, files, session.manifest.fuzz, strip).catch((thrown) => {
    if (thrown instanceof PatchqError && (thrown.code === "patch-malformed" || thrown.code === "not-a-patch"))
      return undefined;
    throw thrown;
  });
  if (!fit || fit.rejected > 0) return undefined;
  const same = (await session.queue()).find(({ patch }) => patch.source === bytes);
  if (same) throw new PatchqError("exists", `${shown} is in the queue already, as ${same.file}`);
  const description = describePatch(fit.patch.header);
  const isInPlace =
    name !== undefined &&
    resolve(session.options.cwd ?? ".", shown) === session.project.path(patchLocation(session.manifest, name));
  const file =
    name === undefined
      ? namer.fromSubject(description.subject)
      : isInPlace && !items.some((item) => item.file === name)
        ? name
        : namer.like(name);
  return { file, description, ...fit.applied, source: { data: bytes }, strip: fit.strip === 1 ? undefined : fit.strip };
}

function recovered({ shown, name }: Incoming, recovery: Recovery, { session, namer }: Shaping): Item | undefined {
  const { changes, alreadyThere, proved, disproved, inferredIndentation, leftovers } = recovery;
  const note = (code: string, message: string): void => session.warn(code, message, { file: shown });
  if (changes.length === 0) {
    if (leftovers.length === 0) note("already-there", "the tree already has this change, so nothing was added");
    return undefined;
  }
  note(
    "recovered",
    `this is no clean patch for the tree; it was read as ${recovery.layout}, and ${count(recovery.placed, "fragment")} placed`,
  );
  if (alreadyThere > 0) note("already-there", `the tree already has ${count(alreadyThere, "fragment")} of it`);
  if (proved.length > 0)
    note(
      "proved",
      `the result is proved by the blob ids of the index lines, for ${proved.length} of ${count(changes.length, "file")}`,
    );
  if (disproved.length > 0)
    note(
      "disproved",
      `the result does not have the blob id of its index line, so read the patch for ${listPaths(disproved)}`,
    );
  if (inferredIndentation.length > 0)
    note("inferred-indentation", `indentation was lost, and is inferred in ${listPaths(inferredIndentation)}`);
  const subject = recovery.description.subject || subjectFromName(name ?? posix.basename(shown));
  return stepFromChanges(
    name === undefined ? namer.fromSubject(subject) : namer.like(name),
    { ...recovery.description, subject },
    changes,
  );
}

function leftoverText({ leftovers }: Recovery): Bytes {
  const heading = ({ pageLine, path, reason }: Recovery["leftovers"][number]): Bytes =>
    fromText(`### line ${pageLine} of the page${path ? `, ${path}` : ""}: ${reason}\n`);
  return leftovers.map((leftover) => `${heading(leftover)}${leftover.text}\n`).join("");
}

/** The tree at the place of insertion. A search of all of it must not keep all of it, so upstream's files bypass `Files`. */
function importTree(files: Files, before: readonly Item[]): ImportTree {
  const written = new Map(before.flatMap((item) => writesOf(item.changes)).map(({ path, version }) => [path, version]));
  return {
    paths: async () =>
      [...new Set([...(await files.tree.files()).keys(), ...written.keys()])].filter(
        (path) => !written.has(path) || written.get(path),
      ),
    async read(paths) {
      const entries = await Promise.all(paths.map((path) => (written.has(path) ? undefined : files.tree.entry(path))));
      const versions = await readVersions(files.tree.reader, entries);
      return paths.map((path, index) => written.get(path) ?? versions[index]);
    },
  };
}

async function gather({ source, cwd = ".", offline }: ImportOptions): Promise<Incoming[]> {
  const read = (path: string, shown: string): Bytes => {
    const bytes = readLimited(path, LIMITS.patchBytes, shown);
    if (bytes === undefined) throw new PatchqError("patch-missing", `${shown} does not exist`);
    return bytes;
  };
  const mails = (shown: string, bytes: Bytes, name?: string): Incoming[] => {
    const parts = splitMbox(bytes).filter(
      (part, _, all) =>
        all.length === 1 || /^(diff |--- )/m.test(part) || /^Content-Transfer-Encoding: base64/im.test(part),
    );
    return parts.map((part) => ({
      shown,
      bytes: part,
      name: parts.length === 1 && name && /\.(patch|diff)$/.test(name) ? name : undefined,
    }));
  };
  if (typeof source !== "string") return mails("(standard input)", source.bytes);
  if (/^(https?|file):\/\//.test(source)) {
    if (offline && !source.startsWith("file:"))
      throw new PatchqError("offline", `--offline forbids fetching ${redact(source)}`);
    const folder = fs.mkdtempSync(join(tmpdir(), "patchq-"));
    try {
      await (await import("../archive/download.js")).download(source, join(folder, "page"), {
        limit: LIMITS.patchBytes,
      });
      return mails(redact(source), read(join(folder, "page"), redact(source)));
    } finally {
      remove(folder);
    }
  }
  const path = resolve(cwd, source);
  if (!ifExists(() => fs.statSync(path).isDirectory()))
    return mails(source, read(path, source), posix.basename(source.replaceAll("\\", "/")));
  const { entries } = queueInFolder(path);
  if (entries.length === 0) throw new PatchqError("not-a-patch", `${source} holds no patches`);
  return entries
    .filter(({ file }) => !file.endsWith("0000-cover-letter.patch"))
    .map(({ file, strip }) => ({
      shown: join(source, file),
      name: file,
      strip,
      bytes: read(join(path, file), join(source, file)),
    }));
}
