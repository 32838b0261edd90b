import fs from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import type { Bytes } from "../../base/bytes.js";
import { PatchqError } from "../../base/error.js";
import { LIMITS } from "../../base/limits.js";
import { redact } from "../../base/text.js";
import { queueInFolder } from "../../manifest/patch-folder.js";
import { unpackPatch } from "../../manifest/unpack-patch.js";
import { resemblesDiff } from "../../patch/disguise.js";
import { decodeMail, splitMbox } from "../../patch/mail.js";
import { PACKED_ENDING } from "../../patch/packing.js";
import { leftBehind } from "../../queue/related/near-patches.js";
import type { Problem } from "../../report/schema.js";
import type { Options } from "../../session/options.js";
import { ifExists, readLimited, remove } from "../../system/files.js";

/** One patch or page to import. */
export interface Input {
  /** Its name in messages. */
  shown: string;
  /** The file name to keep, if it has one worth keeping. */
  name?: string;
  /** The file that holds it and nothing else. */
  path?: string;
  strip?: number;
  bytes: Bytes;
}

/** The patches in a file, a folder, an mbox, a URL or the given bytes, in order. */
export async function gather(
  source: string | { bytes: Bytes },
  { cwd = ".", offline }: Options,
  warnings: Problem[],
): Promise<Input[]> {
  if (typeof source !== "string") return mailsIn({ shown: "(standard input)", bytes: source.bytes });
  if (/^(https?|file):\/\//.test(source)) return mailsIn(await fetched(source, offline));
  const path = resolve(cwd, source);
  if (!ifExists(() => fs.statSync(path).isDirectory()))
    return mailsIn({ shown: source, path, name: patchName(basename(path)), bytes: read(path, source) });
  const { entries } = queueInFolder(path);
  if (entries.length === 0) throw new PatchqError("not-a-patch", `${source} holds no patches`);
  warnings.push(...(await leftBehind({ folder: path, entries, shown: (file) => join(source, file) })));
  const inputs: Input[] = [];
  for (const { file, strip } of entries) {
    const shown = join(source, file);
    inputs.push(
      await unpacked({ shown, name: file, path: join(path, file), strip, bytes: read(join(path, file), shown) }),
    );
  }
  return inputs;
}

/** A compressed patch is added to the queue as a plain file. */
async function unpacked(input: Input): Promise<Input> {
  const { shown, name, strip } = input;
  const bytes = await unpackPatch(input.bytes, shown);
  return bytes === undefined ? input : { shown, name: name?.replace(PACKED_ENDING, ""), strip, bytes };
}

/** An mbox as its mails, without the cover letter and the replies. */
async function mailsIn(input: Input): Promise<Input[]> {
  const whole = await unpacked(input);
  const mails = splitMbox(whole.bytes);
  if (mails.length === 1) return [whole];
  const patches = mails.filter((mail) => {
    const text = decodeMail(mail);
    return /^(diff --git |\+\+\+ |@@ -\d)/m.test(text) || resemblesDiff(text.replace(/^ ?>.*/gm, ""));
  });
  if (patches.length === 0)
    throw new PatchqError("not-a-patch", "none of these mails holds a diff", { file: whole.shown });
  return patches.map((bytes) => ({ shown: whole.shown, bytes }));
}

async function fetched(url: string, offline: boolean | undefined): Promise<Input> {
  const shown = redact(url);
  if (offline && !url.startsWith("file:")) throw new PatchqError("offline", `--offline forbids fetching ${shown}`);
  const { download } = await import("../../archive/download.js");
  const folder = fs.mkdtempSync(join(tmpdir(), "patchq-"));
  try {
    await download(url, join(folder, "page"), { limit: LIMITS.patchBytes });
    // A forge names a patch after its commit or pull request, which says less than its subject.
    const name = /\/(?![\da-f]+\.)([\w+-][\w.+-]*)$/.exec(shown)?.[1];
    return { shown, name: name && patchName(name), bytes: read(join(folder, "page"), shown) };
  } finally {
    remove(folder);
  }
}

function patchName(name: string): string | undefined {
  return /\.(patch|diff)$/.test(name.replace(PACKED_ENDING, "")) ? name : undefined;
}

function read(path: string, shown: string): Bytes {
  const bytes = readLimited(path, LIMITS.patchBytes, shown);
  if (bytes === undefined) throw new PatchqError("patch-missing", `${shown} does not exist`);
  return bytes;
}
