import type { Bytes } from "../base/bytes.js";
import type { FileChange, FileVersion } from "../base/version.js";
import { isActive, type Manifest } from "../manifest/manifest.js";
import type { Pin } from "../manifest/pin.js";
import type { Project } from "../manifest/project.js";
import type { PatchEntry } from "../manifest/schema.js";
import type { Description } from "../patch/model.js";
import type { MergePromise } from "../promise/merge.js";
import { patchFromChanges } from "../replay/changes.js";
import type { AppliedPatch, Write } from "../replay/model.js";
import { PLAN_FORMAT } from "./formats.js";
import type { Merged } from "./log.js";
import type { Stored } from "./record.js";
import { encodeRecord, readRecord } from "./record.js";

/** What an operation is to make of a queue. It outlives a pause. */
export type Plan = Readonly<PlanFields & PlanKind>;

export type PlanKind =
  /** Each entry is merged from the base onto the target, which may be the same. */
  | { kind: "rebase" }
  /** The queue fails at its base, so its patches are applied by context. */
  | { kind: "repair" }
  | MergeFields;

export interface PlanFields {
  command: string;
  /** What the command was about, for the log. */
  subject?: string;
  /** The options, as typed, that a hint must repeat for the command to do the same again. */
  repeat?: string[];
  /** Those of them that say which edits are meant, which `new` takes too. */
  editOptions?: string[];
  base: Pin;
  target: Pin;
  /** A listed patch of another variant that has no entry here stays in the queue, and gets one when its pass begins. */
  todo: readonly TodoEntry[];
  /** The variants of the first pass. The tree ends up with these. */
  variants: readonly string[];
  /** For the entries that are still to come. */
  acceptProposals?: boolean;
  accept?: string[];
  extendSweeps?: boolean;
  /** The variants that new patches belong to. */
  when?: string[];

  /** Patches that are left with no changes are dropped. */
  prune?: boolean;
  /** The audit reports, and does not refuse. */
  acceptLosses?: boolean;
  verify?: boolean;
  commit?: boolean;
  /** Further files to write with the result. */
  extras?: { path: string; data: Bytes }[];
  /** The hashes of files on disk that the session does not read, and that the result replaces; "" for no file. */
  replaces?: Record<string, string>;
}

/** What a plan holds when it merges two branches' queues. Its session reads the merged manifest, which is not on disk yet. */
export interface MergeFields {
  kind: "merge";
  merged?: Merged;
  /** The patched files of the three queues, until the result has been compared with them. */
  trees: { path: Bytes; ancestor?: FileVersion; sides: Write[] }[];
  /** A merge that an earlier release paused has none. */
  promise?: MergePromise;
}

/** One line of a plan, as in the todo list of `git rebase --interactive`. */
export type TodoEntry = PickEntry | AddEntry | FixupEntry | DropEntry;

interface TodoFields extends AppliedPatch {
  /** The manifest's entry that this comes from, whole. `file` differs from its name after a rename. */
  listed?: PatchEntry;
  /** The variants whose passes include this entry; by default, all. */
  when?: string[];
  /** What the listed patch does, where this entry now does something else. */
  was?: FileChange[];
  /** The description is to be written to the patch's header. */
  isReworded?: boolean;
  /** The file is to be written afresh even if it is still right. */
  isRegenerated?: boolean;
  /** For the summary. */
  note?: string;
}

/** A listed patch that stays in the queue. */
export interface PickEntry extends TodoFields {
  action: "pick";
  listed: PatchEntry;
}

/** A new patch. */
export interface AddEntry extends TodoFields {
  action: "add";
  listed?: undefined;
  /** The file's bytes, if it has some already. */
  source?: Bytes;
  strip?: number;
}

/** Changes that go into earlier patches: a person's edits, or a listed patch that is squashed. */
export interface FixupEntry extends TodoFields {
  action: "fixup";
  /** The patch that takes them all. Without it, each goes to the patch that wrote its lines. */
  into?: string;
}

/** A patch that leaves the queue. */
export interface DropEntry extends TodoFields {
  action: "drop";
  resolution: { kind: "drop" };
}

/** The entries of the plan's own variants. */
export function firstPass({ todo, variants }: Plan): TodoEntry[] {
  return todo.filter((entry) => isActive(entry, variants));
}

/** The entries of the other variants. In a plan that is paused, they follow those of the first pass. */
export function laterPasses({ todo, variants }: Plan): TodoEntry[] {
  return todo.filter((entry) => !isActive(entry, variants));
}

export function addEntry(file: string, description: Description, changes: FileChange[]): AddEntry {
  return { action: "add", ...patchFromChanges(file, description, changes) };
}

export function dropEntry(entry: TodoEntry): DropEntry {
  return { ...entry, action: "drop", resolution: { kind: "drop" } };
}

/** A person's edits, until they are absorbed into the patches. */
export function editsEntry(changes: FileChange[], into?: string): FixupEntry {
  return {
    action: "fixup",
    into,
    ...patchFromChanges("(your edits)", { subject: "Edits in the tree", body: "" }, changes),
  };
}

export function isEdits(entry: TodoEntry): entry is FixupEntry {
  return entry.action === "fixup" && !entry.listed;
}

type StoredPlan = Stored<typeof PLAN_FORMAT>;
type StoredEntry = StoredPlan["items"][number];

export function encodePlan(plan: Plan): Bytes {
  return encodeRecord(PLAN_FORMAT, storedPlan(plan)).join("");
}

export function storedPlan(plan: Plan): StoredPlan {
  const stored = (entry: TodoEntry): StoredEntry => ({
    ...entry,
    origin: entry.listed?.file,
    decision: entry.resolution,
    source: entry.action === "add" && entry.source !== undefined ? { data: entry.source } : undefined,
    joins: entry.action === "fixup" ? { into: entry.into } : undefined,
  });
  return {
    ...plan,
    variants: [...plan.variants],
    items: firstPass(plan).map(stored),
    variantItems: laterPasses(plan).map(stored),
    isRepair: plan.kind === "repair",
    merge: plan.kind === "merge" ? { ...plan, onDisk: plan.replaces ?? {} } : undefined,
  };
}

export function readPlan(project: Project, { name, patches }: Pick<Manifest, "name" | "patches">): Plan | undefined {
  const stored = readRecord(PLAN_FORMAT, project.path(project.stateFile(name, "plan")));
  return stored && planOf(stored, patches);
}

export function planOf(stored: StoredPlan, patches: readonly PatchEntry[]): Plan {
  const entries = new Map(patches.map((entry) => [entry.file, entry]));
  const entryOf = ({ origin, joins, source, strip, decision, ...rest }: StoredEntry): TodoEntry => {
    const fields = { ...rest, resolution: decision };
    const listed = origin === undefined ? undefined : (entries.get(origin) ?? { file: origin });
    if (joins) return { ...fields, action: "fixup", listed, into: joins.into };
    return listed ? { ...fields, action: "pick", listed } : { ...fields, action: "add", source: source?.data, strip };
  };
  const { items, variantItems = [], variants = [], isRepair, merge, ...fields } = stored;
  const others = variantItems.map((item) => ({
    ...entryOf(item),
    when: entries.get(item.joins?.into ?? item.file)?.when ?? [],
  }));
  const plan = { ...fields, variants, todo: [...items.map(entryOf), ...others] };
  if (!merge) return { ...plan, kind: isRepair ? "repair" : "rebase" };
  const { onDisk, ...own } = merge;
  return { ...plan, ...own, kind: "merge", replaces: onDisk };
}
