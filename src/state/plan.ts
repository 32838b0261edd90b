import type { Bytes } from "../base/bytes.js";
import type { FileChange, FileVersion } from "../base/version.js";
import type { Manifest } from "../manifest/manifest.js";
import type { Pin } from "../manifest/pin.js";
import type { Project } from "../manifest/project.js";
import type { PatchEntry } from "../manifest/schema.js";
import type { Description } from "../patch/model.js";
import { patchFromChanges } from "../replay/changes.js";
import type { AppliedPatch, Write } from "../replay/model.js";
import { PLAN_FORMAT } from "./formats.js";
import type { Stored } from "./record.js";
import { encodeRecord, readRecord } from "./record.js";

/** What an operation is to make of a queue. It outlives a pause. */
export interface Plan {
  command: string;
  /** What the command was about, for the log. */
  subject?: string;
  /** The options, as typed, that a hint must repeat for the command to do the same again. */
  repeat?: string[];
  /** Those of them that say which edits are meant, which `new` takes too. */
  editOptions?: string[];
  base: Pin;
  target: Pin;
  todo: TodoEntry[];
  /** The variants whose patches `todo` includes. The tree ends up with these. */
  variants?: string[];
  /** The other variants' patches, as far as they have been replayed. */
  variantTodo?: TodoEntry[];
  /** For those of them that are still to come. */
  acceptProposals?: boolean;
  extendSweeps?: boolean;
  /** The variants that new patches belong to. */
  when?: string[];
  /** The queue fails at its base, so its patches are applied by context rather than merged. */
  isRepair?: boolean;
  /** Patches that are left with no changes are dropped. */
  prune?: boolean;
  /** Only the order or grouping of changes is meant to change, so the tree must come out as it was. */
  keepsTree?: boolean;
  /** The audit reports, and does not refuse. */
  acceptLosses?: boolean;
  verify?: boolean;
  commit?: boolean;
  /** Further files to write with the result. */
  extras?: { path: string; data: Bytes }[];
  merge?: MergeFields;
}

/** What a plan holds when it merges two branches' queues. Its session reads the merged manifest, which is not on disk yet. */
export interface MergeFields {
  /** The hash of each file of the three queues as git left it; "" for none. The result replaces them all. */
  onDisk: Record<string, string>;
  /** The patched files of the three queues, until the result has been compared with them. */
  trees: { path: Bytes; ancestor?: FileVersion; sides: Write[] }[];
  takenOut?: TakenOut[];
}

/** A line that one side of a merge took out of the queue, and that the other moved to another patch. */
export interface TakenOut {
  line: Bytes;
  /** How often the first side's queue still adds it; below zero, removes it. */
  net: number;
}

/** One line of a plan, as in the todo list of `git rebase --interactive`. */
export type TodoEntry = PickEntry | AddEntry | FixupEntry | DropEntry;

interface TodoFields extends AppliedPatch {
  /** The manifest's entry that this comes from, whole. `file` differs from its name after a rename. */
  listed?: PatchEntry;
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

export function storedPlan({ todo, variantTodo, ...plan }: Plan): StoredPlan {
  const stored = (entry: TodoEntry): StoredEntry => ({
    ...entry,
    origin: entry.listed?.file,
    decision: entry.resolution,
    source: entry.action === "add" && entry.source !== undefined ? { data: entry.source } : undefined,
    joins: entry.action === "fixup" ? { into: entry.into } : undefined,
  });
  return { ...plan, items: todo.map(stored), variantItems: variantTodo?.map(stored) };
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
  const { items, variantItems, ...plan } = stored;
  return { ...plan, todo: items.map(entryOf), variantTodo: variantItems?.map(entryOf) };
}
