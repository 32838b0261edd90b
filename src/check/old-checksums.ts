import { posix } from "node:path";
import type { Bytes } from "../base/bytes.js";
import { fromSri } from "../base/checksum.js";
import { groupBy } from "../base/collections.js";
import { Host } from "../host/host.js";
import { HostHistory } from "../host/host-history.js";
import { digestOf } from "../recipe/digest.js";
import type { Session } from "../session/session.js";
import { soundManifests } from "../session/trees.js";
import type { Finding } from "./finding.js";
import type { Naming } from "./mentions.js";

const ALGORITHMS = ["md5", "sha1", "sha256", "sha384", "sha512", "blake2b512"];
const CHECKSUM = /\bsha(?:256|384|512)-[\w+/]{43,86}={0,2}|(?<![\w-])[0-9a-fA-F]{32,128}(?![\w.-])/g;
/** How many of the host's commits to the queue are read. */
const COMMITS = 20;

/** A checksum, in a file that names the queue's patches, that a patch or the pin had and no longer has. */
export async function oldChecksums(
  session: Session,
  { file, own }: Naming,
): Promise<Omit<Finding, "code"> | undefined> {
  const sums =
    own.length > 0 ? file.lines.flatMap((text, n) => checksumsIn(text).map((hex) => ({ hex, line: n + 1 }))) : [];
  if (sums.length === 0) return undefined;
  const held = new Set(sums.map(({ hex }) => hex));
  const isHeld = (data: Bytes): boolean => digestsOf(data).some((hex) => held.has(hex));
  const named = new Set(own.map(({ path }) => path));
  const unsummed = (await session.wholeQueue()).filter(
    ({ location, patch }) => named.has(location) && !isHeld(patch.source),
  );
  const paths = unsummed.map(({ location }) => location);
  const earlier = await earlierChecksums(session, paths, held);
  // A shallow clone has no history. But a line with one patch and one checksum, too long for a commit, needs none.
  const [mentions, onLine] = [groupBy(file.mentions, ({ line }) => line), groupBy(sums, ({ line }) => line)];
  for (const { path, line } of own) {
    const [sum, other] = onLine.get(line) ?? [];
    const isPair = sum && !other && sum.hex.length >= 64 && mentions.get(line)?.length === 1;
    if (isPair && paths.includes(path) && sum.hex !== session.manifest.pin.id)
      earlier.set(sum.hex, posix.basename(path));
  }
  const old = sums.filter(({ hex }) => earlier.has(hex));
  const [first, faults] = [old[0], old.map(({ hex }) => ({ what: hex }))];
  return first && { message: `this file holds an old checksum of ${earlier.get(first.hex)}`, line: first.line, faults };
}

/** What each checksum of these patches, and of the pin, was of in the host's last commits. */
async function earlierChecksums(
  session: Session,
  paths: readonly string[],
  held: ReadonlySet<string>,
): Promise<Map<string, string>> {
  const { project, manifest } = session;
  const earlier = new Map<string, string>();
  // A file may keep several versions, as Conan's does.
  const isCurrent = checksumsIn(manifest.source).some((hex) => held.has(hex));
  const files = isCurrent ? paths : [...paths, manifest.file];
  const host = await Host.of(project);
  if (!host || files.length === 0) return earlier;
  const history = new HostHistory(host);
  // Another tree may still be at this one's old pin.
  const pinned = new Set(soundManifests(project).flatMap(({ source }) => checksumsIn(source)));
  const seen = new Set<Bytes>();
  for (const commit of await history.touching(files, COMMITS)) {
    for (const [path, data] of await history.read(commit, files)) {
      if (data === undefined || seen.size === seen.add(data).size) continue;
      if (path !== manifest.file) for (const hex of digestsOf(data)) earlier.set(hex, posix.basename(path));
      else for (const hex of checksumsIn(data)) if (!pinned.has(hex)) earlier.set(hex, "upstream, from an earlier pin");
    }
  }
  return earlier;
}

function checksumsIn(text: string): string[] {
  return (text.match(CHECKSUM) ?? []).map((sum) => fromSri(sum) ?? sum.toLowerCase());
}

/** A checkout may have given the patch CRLF. */
function digestsOf(data: Bytes): string[] {
  const forms = new Set([data, data.replaceAll("\r\n", "\n")]);
  return [...forms].flatMap((form) => ALGORITHMS.map((algorithm) => digestOf(algorithm, form)));
}
