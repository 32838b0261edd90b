import { gunzipSync, gzipSync } from "node:zlib";
import * as z from "zod/mini";
import { type Bytes, fromBuffer, toBuffer, toText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { formatSize, LIMITS } from "../base/limits.js";
import type { FileChange, FileVersion } from "../base/version.js";
import { pinFields } from "../manifest/pin.js";
import { entrySchema } from "../manifest/schema.js";
import { pinShape } from "../manifest/upstream-schema.js";
import { unsafeReason } from "../patch/path.js";
import type { Write } from "../replay/model.js";
import { errnoOf } from "../system/files.js";
import { HANDOVER_FORMAT } from "./formats.js";
import { decodeRecord, encodeRecord, NEWER, type Stored } from "./record.js";

export type Handover = Stored<typeof HANDOVER_FORMAT>;

/** It is compressed: it holds whole files, and gzip's checksum tells when mail or a chat has changed it. */
export function encodeHandover(handover: Handover): Bytes {
  const record = encodeRecord(HANDOVER_FORMAT, handover).join("");
  if (record.length > LIMITS.handoverBytes) throw tooLarge();
  return fromBuffer(gzipSync(toBuffer(record)));
}

/** Reads a file that anyone may have written. Every path and name in the result is safe to use. */
export function decodeHandover(data: Bytes, file: string): Handover {
  const invalid = (message: string, hint = "ask for a new one, from: patchq resolve --export FILE"): PatchqError =>
    new PatchqError("handover-invalid", message, { file, hint });
  let handover: Handover;
  try {
    const record = gunzipSync(toBuffer(data), { maxOutputLength: LIMITS.handoverBytes });
    handover = decodeRecord(HANDOVER_FORMAT, record, file);
  } catch (thrown) {
    if (errnoOf(thrown) === "ERR_BUFFER_TOO_LARGE") throw tooLarge(file);
    if (thrown instanceof PatchqError && thrown.message === NEWER) throw invalid(NEWER, thrown.details.hint);
    throw invalid("this is no hand-over, or it was damaged on the way");
  }
  const fault = faultIn(handover);
  if (fault) throw invalid(`this hand-over ${fault}`);
  return handover;
}

/** Every file of the tree that a hand-over names, with each content that it gives it. */
export function treeFilesIn({ plan, files, resolutions }: Handover): Write[] {
  const ofChanges = (changes: readonly FileChange[] = []): Write[] =>
    changes.flatMap(({ path, oldPath = path, before, after }) => [
      { path: oldPath, version: before },
      { path, version: after },
    ]);
  return [
    ...files,
    ...resolutions.flatMap(({ resolution }) => ofChanges(resolution.changes)),
    ...[...plan.items, ...(plan.variantItems ?? [])].flatMap(({ changes, was, hunks, decision }) => [
      ...ofChanges(changes),
      ...ofChanges(was),
      ...hunks.map(({ path, rejection }) => ({ path, version: rejection?.wanted ?? undefined })),
      ...(decision?.kind === "files" ? decision.writes : []),
    ]),
  ];
}

function faultIn(handover: Handover): string | undefined {
  const { plan } = handover;
  for (const { path, version } of treeFilesIn(handover)) {
    // A character above U+00FF would lose its high byte when it is written, and could become a dot or a slash.
    const reason = /[\u0100-\uffff]/.test(path) || path.length > LIMITS.pathBytes ? "is no path" : unsafeReason(path);
    if (reason) return `names ${toText(path.slice(0, 200))}, which ${reason}`;
    if (version && !isSound(version)) return `has a submodule at ${toText(path)} with no commit id`;
  }
  for (const { file, origin, strip, cites = [], joins } of [...plan.items, ...(plan.variantItems ?? [])]) {
    // Edits that go into other patches have a label, and no file. A listed patch is checked against the receiver's queue.
    const entry = {
      file: joins || file === origin ? "listed" : file,
      strip,
      when: plan.when?.length ? plan.when : undefined,
    };
    const isHidden = !joins && file !== origin && /(^|\/)\./.test(file);
    if (isHidden || !entrySchema.safeParse(entry).success) return `has a patch that no manifest can list: ${file}`;
    if (!cites.every((id) => /^[0-9a-f]+$/i.test(id))) return `cites something that is no commit, in ${file}`;
  }
  const isPin = z.object(pinShape);
  if (![plan.base, plan.target].every((pin) => /^[0-9a-f]+$/.test(pin.id) && isPin.safeParse(pinFields(pin)).success))
    return "has a pin that no manifest can hold";
  return undefined;
}

function isSound({ mode, data }: FileVersion): boolean {
  return mode !== "160000" || /^[0-9a-f]{40}$/.test(data);
}

function tooLarge(file?: string): PatchqError {
  return new PatchqError("too-large", `a hand-over may unpack to ${formatSize(LIMITS.handoverBytes)}`, { file });
}
