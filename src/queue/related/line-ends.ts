// A patch to a CRLF file has CRs in its own lines. A host that converts line ends, as Git for Windows does by default,
// drops them on commit. The author's copy still applies, so only a clone would show the damage.
import { posix } from "node:path";
import { type Bytes, fromText } from "../../base/bytes.js";
import { listPaths } from "../../base/paths.js";
import { shellWord } from "../../base/text.js";
import { type FileChange, isText } from "../../base/version.js";
import { Host } from "../../host/host.js";
import { losingCr } from "../../host/line-ends.js";
import { patchLocation } from "../../manifest/queue.js";
import type { PatchResult } from "../../replay/model.js";
import type { Session } from "../../session/session.js";
import { readBytes } from "../../system/files.js";

const BARE_LF = /(?<!\r)\n/;
/** Two branches that each add a rule would otherwise conflict. */
const MERGES_ITSELF = "/.gitattributes merge=union";

/** A patch file of the tree's folder, and what it does. */
interface PatchFile {
  file: string;
  source: Bytes;
  changes: readonly FileChange[];
}

export function attributesFile({ manifest }: Session): string {
  return patchLocation(manifest, ".gitattributes");
}

/**
 * Tells the host's git to keep the bytes of those patches that need it. Each is named: a rule for all would make git
 * commit the CRs that its own checkout has added to the others.
 */
export async function keepLineEnds(session: Session, patches: readonly PatchFile[]): Promise<[string, Bytes][]> {
  const files = await endangered(session, patches);
  if (files.length === 0) return [];
  const path = attributesFile(session);
  const before = readBytes(session.project.path(path));
  const lines = (before ?? "").split(/\r?\n/);
  const rules = files.map((file) => fromText(ruleFor(file))).filter((rule) => !lines.includes(rule));
  if (rules.length === 0) return [];
  const message = `the host's git would change the line ends of ${listPaths(files.map(fromText))}, so ${path} now tells it not to`;
  session.warn("line-ends-kept", message, { hint: `commit it with the patches: git add -- ${shellWord(path)}` });
  const end = before?.includes("\r\n") ? "\r\n" : "\n";
  const first = before === undefined ? [MERGES_ITSELF] : lines.at(-1) ? [""] : [];
  return [[path, (before ?? "") + [...first, ...rules, ""].join(end)]];
}

/** For patches that patchq did not write. */
export async function warnIfHostConverts(session: Session, results: readonly PatchResult[]): Promise<void> {
  const changes = new Map(results.map(({ applied }) => [applied.file, applied.changes]));
  const patches = (await session.wholeQueue()).flatMap(({ file, entry, patch }) =>
    entry.from || !changes.has(file) ? [] : [{ file, source: patch.source, changes: changes.get(file) ?? [] }],
  );
  for (const file of await endangered(session, patches)) {
    const location = patchLocation(session.manifest, file);
    const rule = `${shellWord(ruleFor(file))} >> ${shellWord(attributesFile(session))}`;
    session.warnOnce({
      code: "host-converts",
      message: "the host's git drops this patch's carriage returns, so it will not apply in a clone",
      file: location,
      hint: `keep them with: printf '\\n%s\\n' ${rule} && git add --renormalize -- ${shellWord(location)}`,
    });
  }
}

async function endangered({ project, manifest }: Session, patches: readonly PatchFile[]): Promise<string[]> {
  const files = new Map(patches.filter(needsCr).map(({ file }) => [patchLocation(manifest, file), file]));
  const host = files.size > 0 ? await Host.of(project) : undefined;
  return host ? (await losingCr(host, [...files.keys()])).flatMap((path) => files.get(path) ?? []) : [];
}

/** A patch with CRLF throughout may have it from a checkout, and then applies as well without. */
function needsCr({ source, changes }: PatchFile): boolean {
  if (!source.includes("\r\n") || source.includes("\0")) return false;
  const texts = changes.flatMap(({ before, after }) => [before, after]).filter(isText);
  const isMixed = BARE_LF.test(source);
  return texts.some(({ data }) => data.includes("\r\n") && (isMixed || !BARE_LF.test(data)));
}

function ruleFor(file: string): string {
  const pattern = `/${posix.normalize(file).replace(/[\\*?[]/g, "\\$&")}`;
  return `${/[\s"]/.test(pattern) ? JSON.stringify(pattern) : pattern} -text`;
}
