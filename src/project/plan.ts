import * as z from "zod/mini";
import type { FileChange, Version } from "../base/version.js";
import type { Draft, FileConflict, Step, Verdict } from "../replay/model.js";
import { reportSchema, type TreeReport } from "../report/schema.js";
import { originSchema } from "./log.js";
import { positionSchema } from "./move.js";
import { pinSchema } from "./pin.js";
import type { Project } from "./project.js";
import { readRecord } from "./record.js";

/** A step, and what is to become of it in the queue. */
export interface Item extends Step {
  /** The queue entry that this comes from. A new patch has none, and nor have edits in the tree. */
  origin?: string;
  /** What that file does, where the step now does something else. */
  was?: FileChange[];
  /** A new patch's bytes, and its strip level. */
  source?: { data: string };
  strip?: number;
  /** The description is to be written to the patch's header. */
  isReworded?: boolean;
  /** The file is to be written afresh even if it is still right. */
  isRegenerated?: boolean;
  /** Not a patch of its own: its changes are shared out among the items before it. */
  joins?: { into?: string };
}

/** The replay's values are patchq's own and are stored as they are; the record's version covers their shape. */
const own = <T>(): z.ZodMiniType<T> => z.custom<T>((value) => typeof value === "object" && value !== null);

const planSchema = z.object({
  command: z.string(),
  /** What the command was about, for the log. */
  subject: z.optional(z.string()),
  /** The options, as typed, that a hint must repeat for the command to do the same again. */
  repeat: z.optional(z.array(z.string())),
  base: pinSchema,
  target: pinSchema,
  items: z.array(own<Item>()),
  /** The queue fails at its base, so its items are laid by context rather than merged. */
  isRepair: z.optional(z.boolean()),
  /** Patches that are left with no changes are dropped. */
  prune: z.optional(z.boolean()),
  /** Only the order or grouping of changes is meant to change, so the tree must come out as it was. */
  keepsTree: z.optional(z.boolean()),
  /** The audit reports, and does not refuse. */
  acceptLosses: z.optional(z.boolean()),
  verify: z.optional(z.boolean()),
  commit: z.optional(z.boolean()),
  /** Further files to write with the result. */
  extras: z.optional(z.array(z.object({ path: z.string(), data: z.string() }))),
});

const pauseSchema = z.object({
  command: z.string(),
  /** The item that needs a person. Past the last, the result is waiting for `verify`. */
  index: z.number(),
  /** The hash of every file that the operation read. */
  inputs: z.record(z.string(), z.string()),
  origin: originSchema,
  position: positionSchema,
  /** The paused patch's changes to gitlinks, which a look at the disk would miss. */
  gitlinks: z.array(own<FileChange>()),
  drafts: z.array(own<Draft>()),
  fileConflicts: z.array(own<FileConflict>()),
  verdict: z.optional(own<Verdict>()),
  key: z.optional(z.string()),
  labels: z.object({ base: z.string(), upstream: z.string(), patch: z.string() }),
  report: reportSchema.shape.trees.def.element as z.ZodMiniType<TreeReport>,
  /** What was put on disk for each whole-file conflict, to tell whether a person has settled it by hand. */
  shown: z.array(z.object({ path: z.string(), id: z.optional(z.string()) })),
});

const choicesSchema = z.record(z.string(), z.string());

const answerSchema = z.object({
  files: z.array(z.object({ path: z.string(), before: z.optional(own<Version>()), after: z.optional(own<Version>()) })),
  choices: choicesSchema,
});

export type Answer = z.infer<typeof answerSchema>;
export type Plan = z.infer<typeof planSchema>;
export type Pause = z.infer<typeof pauseSchema>;

export function readPlan(project: Project, name: string): Plan | undefined {
  return readRecord(project.path(project.stateFile(name, "plan")), planSchema);
}

export function readPause(project: Project, name: string): Pause | undefined {
  return readRecord(project.path(project.stateFile(name, "pause")), pauseSchema);
}

/** The choices made so far that the files alone do not show, by conflict number. */
export function readChoices(project: Project, name: string): Record<string, string> {
  return readRecord(project.path(project.stateFile(name, "choices")), choicesSchema) ?? {};
}

/** The answer to some conflicts that is being written, or was when a run was cut short. */
export function readAnswer(project: Project, name: string): Answer | undefined {
  return readRecord(project.path(project.stateFile(name, "answer")), answerSchema);
}
