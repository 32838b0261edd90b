import { toText } from "../base/bytes.js";
import { toPatchqError } from "../base/error.js";
import { withProgress } from "../base/progress.js";
import { type QueueFile, readQueue } from "../manifest/queue.js";
import { onDisk } from "../manifest/queue-source.js";
import { seenRecipe } from "../manifest/recipes/catalog.js";
import { describePatch, upstreamStatus } from "../patch/describe.js";
import { forEachLine } from "../patch/hunk-body.js";
import type { Hunk } from "../patch/model.js";
import { cvesOf } from "../patch/tags.js";
import type { Problem } from "../report/schema.js";
import { type ManyOptions, reading } from "../session/access.js";
import { chooseTrees, peekManifest, projectOf, readOthersOnce } from "../session/trees.js";

export interface PatchSummary {
  file: string;
  /** Relative to the root. Missing for a patch that is read through `from`. */
  path?: string;
  /** Its place in the queue, from 1. */
  number: number;
  subject: string;
  author?: string;
  /** The date in its header, in ISO 8601, and the whole days since. */
  date?: string;
  ageDays?: number;
  upstreamStatus?: string;
  /** The ids in its `CVE` headers. */
  cves?: string[];
  /** The variants that it is applied with. Missing for a patch that is always applied. */
  when?: string[];
  files: { path: string; oldPath?: string; added: number; removed: number }[];
}

export interface Listing {
  version: 1;
  /** `recipe` is the file that stands in for a manifest. `error` says what in it cannot be read. */
  trees: { name: string; recipe?: string; patches: PatchSummary[]; error?: Problem }[];
}

const DAY = 24 * 60 * 60 * 1000;

/** Each tree's patches, of every variant, from the patch files alone. */
export async function list(options: ManyOptions = {}): Promise<Listing> {
  const project = projectOf(options);
  const names = chooseTrees(project, options.names, options);
  const manifests = project.names();
  readOthersOnce(project);
  const listOne = async (name: string): Promise<Listing["trees"][number]> => {
    try {
      const manifest = peekManifest(project, name);
      // Opening a recipe's tree may ask upstream what its tag stands for.
      const queue = manifest.recipe
        ? (await readQueue(onDisk(project), { manifest }, options)).patches
        : await reading(project, name, options, (session) => session.wholeQueue());
      return { name, recipe: manifest.recipe?.file, patches: queue.map(summaryOf) };
    } catch (thrown) {
      const { code, message, details } = toPatchqError(thrown);
      if (manifests.includes(name) || options.names?.length || code === "interrupted" || code === "bug") throw thrown;
      return { name, recipe: seenRecipe(project, name)?.at.file, patches: [], error: { code, message, ...details } };
    }
  };
  const trees: Listing["trees"] = [];
  for (const name of withProgress(options.progress, "Reading patches", names)) trees.push(await listOne(name));
  return { version: 1, trees };
}

export function lineCounts(hunks: readonly Hunk[]): { added: number; removed: number } {
  const counts = { "+": 0, "-": 0, " ": 0 };
  for (const hunk of hunks) forEachLine(hunk, (sign) => counts[sign]++);
  return { added: counts["+"], removed: counts["-"] };
}

export function summaryOf({ file, location, entry, patch }: QueueFile, index: number): PatchSummary {
  const { subject, author, date } = describePatch(patch.header);
  const written = date === undefined ? undefined : new Date(Number.parseInt(date, 10) * 1000);
  const cves = cvesOf(patch);

  const files = patch.sections.map((section) => ({
    path: toText(section.newPath ?? section.oldPath ?? ""),
    oldPath: section.kind === "rename" ? toText(section.oldPath ?? "") : undefined,
    ...lineCounts(section.hunks),
  }));
  return {
    file,
    path: entry.from ? undefined : location,
    number: index + 1,
    subject,
    author: author?.name,
    date: written?.toISOString().replace(".000", ""),
    ageDays: written && Math.max(Math.floor((Date.now() - written.getTime()) / DAY), 0),
    upstreamStatus: upstreamStatus(patch.header),
    cves: cves.length > 0 ? cves : undefined,
    when: entry.when,
    files,
  };
}
