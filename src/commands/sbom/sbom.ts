import { PatchqError } from "../../base/error.js";
import { hashOf } from "../../base/hash.js";
import { staleness } from "../../queue/staleness.js";
import { jsonDocument } from "../../report/json.js";
import type { Problem } from "../../report/schema.js";
import { reading } from "../../session/access.js";
import type { Options } from "../../session/options.js";
import { chooseTrees, projectOf } from "../../session/trees.js";
import { cycloneDx } from "./cyclonedx.js";
import { type Component, componentOf } from "./inventory.js";
import { spdx } from "./spdx.js";

const FORMATS = ["cyclonedx", "spdx"] as const;
export type SbomFormat = (typeof FORMATS)[number];

export interface SbomOptions extends Options {
  names?: string[];
  /** `cyclonedx` by default. */
  format?: SbomFormat;
}

export interface Sbom {
  version: 1;
  trees: Component[];
  warnings: Problem[];
  /** The document, as JSON text. */
  text: string;
}

/** A software bill of materials for some trees. The same manifests and patches give the same text. */
export async function sbom(options: SbomOptions = {}): Promise<Sbom> {
  const { format = "cyclonedx", variant = [] } = options;
  if (!FORMATS.includes(format))
    throw new PatchqError("usage", `there is no SBOM format ${format}`, {
      hint: `the formats are ${FORMATS.join(", ")}`,
    });
  const project = projectOf(options);
  const [trees, warnings]: [Component[], Problem[]] = [[], []];
  for (const name of chooseTrees(project, options.names, options).toSorted()) {
    const tree = await reading(project, name, { ...options, variant }, async (session) => ({
      component: await componentOf(session),
      warnings: [...session.warnings, ...staleness(session)],
    }));
    trees.push(tree.component);
    warnings.push(...tree.warnings);
  }
  const created = format === "spdx" ? creationTime(trees) : "";
  const uuid = uuidOf(format, created, JSON.stringify(trees));
  const document = format === "spdx" ? spdx(trees, uuid, created) : cycloneDx(trees, uuid);
  return { version: 1, trees, warnings, text: jsonDocument(document) };
}

/** SPDX demands a time, and the clock would give each run other bytes. */
function creationTime(trees: readonly Component[]): string {
  const epoch = process.env.SOURCE_DATE_EPOCH;
  if (epoch && !/^\d{1,11}$/.test(epoch))
    throw new PatchqError("usage", `SOURCE_DATE_EPOCH is ${epoch}, which is no number of seconds since 1970`);
  const dates = epoch ? [] : trees.flatMap(({ patches }) => patches.flatMap(({ date }) => date ?? []));
  return dates.toSorted().at(-1) ?? new Date(Number(epoch || 0) * 1000).toISOString().replace(".000", "");
}

/** A UUID of version 8, which is the one for a hash of one's own choice. */
function uuidOf(...parts: string[]): string {
  return hashOf(...parts).replace(/(.{8})(.{4}).(.{3}).(.{3})/, "$1-$2-8$3-8$4-");
}
