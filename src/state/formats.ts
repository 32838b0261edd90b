import * as z from "zod/mini";
import { optional } from "zod/mini";
import { addressOf } from "../base/address.js";
import { sourceOf } from "../manifest/pin.js";
import { PROPOSAL_METHODS } from "../merge/model.js";
import { treeReportSchema } from "../report/schema.js";
import { recordFormat } from "./record.js";

// Every record as it is stored. Releases have written these shapes, so a key may be added here if it is optional, and
// anything else needs a migration. In-memory types are mapped to and from these, and may change freely.

const text = z.string();
const texts = z.array(text);
const flag = optional(z.boolean());

const mode = z.enum(["100644", "100755", "120000", "160000"]);
const fileContent = z.object({ mode, data: text });
const fileChange = z.object({
  path: text,
  oldPath: optional(text),
  before: optional(fileContent),
  after: optional(fileContent),
});
const write = z.object({ path: text, version: optional(fileContent) });
const range = z.object({ start: z.number(), end: z.number() });
const person = z.object({ name: text, email: text });
const commit = z.object({
  id: text,
  parents: texts,
  subject: text,
  body: text,
  author: person,
  date: text,
  committed: z.number(),
});
const pin = z.object({
  kind: z.enum(["git", "archive", "package"]),
  source: z.pipe(text, z.transform(addressOf)),
  id: text,
  ref: optional(text),
  version: optional(text),
  isSri: flag,
  top: optional(text),
  subdir: optional(text),
});
/** A plan's pin may be on its way to the manifest, with secrets that are not there yet. Earlier releases had them in `source`. */
const plannedPin = z.pipe(
  z.extend(pin, { source: text, written: optional(text) }),
  z.transform(({ source, written = source, ...rest }) => ({
    ...rest,
    ...sourceOf(addressOf(written) === addressOf(source) ? written : source),
  })),
);

const placement = z.object({
  path: text,
  patchLine: z.number(),
  range: optional(range),
  core: optional(range),
  fuzz: z.number(),
  rejection: optional(
    z.object({
      kind: z.enum(["mismatch", "ambiguous", "missing-file", "file-exists", "whole-file"]),
      reason: text,
      expected: texts,
      replacement: texts,
      found: texts,
      wanted: optional(z.nullable(fileContent)),
    }),
  ),
});

const todoEntry = z.object({
  file: text,
  description: z.object({ subject: text, body: text, author: optional(person), date: optional(text) }),
  changes: z.array(fileChange),
  hunks: z.array(placement),
  cites: optional(texts),
  acceptProposals: flag,
  accept: optional(texts),
  extendSweeps: flag,
  decision: optional(
    z.discriminatedUnion("kind", [
      z.object({ kind: z.literal("drop") }),
      z.object({ kind: z.literal("files"), writes: z.array(write), methods: optional(z.array(z.nullable(text))) }),
    ]),
  ),
  /** The manifest's entry, by name. The manifest may not change during a pause, so the rest is read from there. */
  origin: optional(text),
  was: optional(z.array(fileChange)),
  source: optional(z.object({ data: text })),
  strip: optional(z.number()),
  resolverAnswers: optional(z.array(z.object({ key: text, data: optional(text) }))),
  isReworded: flag,
  isRegenerated: flag,
  note: optional(text),
  /** Present for a fixup. */
  joins: optional(z.object({ into: optional(text) })),
});

const method = z.enum(PROPOSAL_METHODS);
const relocations = optional(z.array(z.object({ path: text, find: text, replace: text })));

const lineConflict = z.object({
  kind: z.enum(["lines", "misfit", "site"]),
  path: text,
  line: z.number(),
  base: texts,
  upstream: texts,
  patch: texts,
  replacement: optional(texts),
  proposal: optional(z.object({ method, lines: texts, relocations })),
  goneName: optional(text),
  commit: optional(commit),
  causes: optional(z.array(z.object({ commit, onlyReformats: flag }))),
});

const fileChoice = z.object({ label: text, writes: z.array(write) });

const fileConflict = z.object({
  kind: z.literal("file"),
  path: text,
  note: text,
  upstream: fileChoice,
  patch: fileChoice,
  proposal: optional(z.object({ method, choice: optional(fileChoice), relocations })),
  versions: z.object({ base: optional(fileContent), upstream: optional(fileContent), patch: optional(fileContent) }),
  commit: optional(commit),
});

const position = z.object({ root: text, head: text, content: text, gitlink: optional(text) });
const projectFile = optional(
  z.object({ data: text, link: optional(text), rest: optional(z.array(z.object({ data: text }))) }),
);
const fileWrites = z.array(z.object({ path: text, before: projectFile, after: projectFile }));
const startingPoint = z.object({ position: optional(position), applied: projectFile, hostHead: optional(text) });
const choices = z.record(text, text);
const merged = optional(z.object({ current: text, incoming: text, choices: text }));

/** `.patchq/journal`: the transaction under way. */
export const JOURNAL_FORMAT = recordFormat(
  z.object({
    tree: text,
    files: fileWrites,
    move: optional(
      z.object({
        mode: z.enum(["checkout", "files", "submodule"]),
        folder: text,
        gitDir: text,
        spared: optional(texts),
        from: optional(position),
        to: optional(position),
        keep: z.record(text, text),
        unpacked: optional(z.object({ from: texts, to: texts })),
      }),
    ),
  }),
);

/** `.patchq/log/<n>`: one step of `undo`. */
export const LOG_FORMAT = recordFormat(
  z.object({
    tree: text,
    summary: text,
    time: text,
    files: fileWrites,
    origin: startingPoint,
    merged,
    inputs: optional(z.record(text, text)),
    left: optional(z.object({ head: text, variants: optional(texts) })),
  }),
);

/** `patchq-applied`, in the tree's repository: the snapshot that patchq last wrote. */
export const SNAPSHOT_FORMAT = recordFormat(
  z.object({
    name: text,
    folder: text,
    pin,
    root: text,
    head: text,
    treeId: text,
    patches: z.array(z.object({ file: text, hash: text, commit: text })),
    editing: optional(text),
    variants: optional(texts),
  }),
);

const mergePromise = z.object({
  variants: z.array(
    z.object({
      variant: optional(text),
      claims: z.array(z.object({ path: text, line: text, least: z.int(), most: z.int(), isCommon: flag })),
      moving: texts,
      settled: optional(z.array(fileChange)),
      orders: optional(z.array(z.object({ path: text, version: optional(fileContent), loose: texts }))),
      overruled: z.array(z.object({ path: text, lines: optional(texts) })),
    }),
  ),
  messageLines: texts,
});

const plan = z.object({
  command: text,
  subject: optional(text),
  repeat: optional(texts),
  editOptions: optional(texts),
  base: plannedPin,
  target: plannedPin,
  items: z.array(todoEntry),
  variants: optional(texts),
  variantItems: optional(z.array(todoEntry)),
  when: optional(texts),
  acceptProposals: flag,
  accept: optional(texts),
  extendSweeps: flag,
  isRepair: flag,
  prune: flag,
  keepsTree: flag,
  acceptLosses: flag,
  verify: flag,
  commit: flag,
  extras: optional(z.array(z.object({ path: text, data: text }))),
  merge: optional(
    z.object({
      onDisk: z.record(text, text),
      trees: z.array(z.object({ path: text, ancestor: optional(fileContent), sides: z.array(write) })),
      takenOut: optional(z.array(z.object({ line: text, net: z.int() }))),
      promise: optional(mergePromise),
      merged,
    }),
  ),
});

/** `plan`: what a paused operation is doing. Version 1 has the same value, with every file whole. */
export const PLAN_FORMAT = { ...recordFormat(plan, (older) => older), hasDifferences: true };

/** `pause`: where it stopped. */
export const PAUSE_FORMAT = recordFormat(
  z.object({
    command: text,
    /** The patch of `report` that needs a person. One past the last means that the result waits for `verify`. */
    index: z.number(),
    /** Its place among the plan's `items`, and then its `variantItems`. */
    entry: optional(z.int()),
    inputs: z.record(text, text),
    origin: startingPoint,
    position,
    gitlinks: z.array(fileChange),
    drafts: z.array(z.object({ path: text, mode, pieces: z.array(z.union([text, lineConflict])) })),
    fileConflicts: z.array(fileConflict),
    verdict: optional(
      z.object({
        status: z.enum(["upstreamed", "proposed", "conflict"]),
        method: z.enum(["patch-id", "content", "subject", "cited", "nearby", "reworked", "obsolete", "reverted"]),
        note: text,
        commit: optional(commit),
        revert: optional(commit),
        partial: flag,
      }),
    ),
    key: optional(text),
    labels: z.object({ base: text, upstream: text, patch: text }),
    /** The JSON report, whose fields are stable too. */
    report: treeReportSchema,
    shown: z.array(z.object({ path: text, id: optional(text) })),
  }),
);

/** `choices`: what was chosen for each conflict, by its number. */
export const CHOICES_FORMAT = recordFormat(choices);

/** `answer`: a resolution that is being written to several files. */
export const ANSWER_FORMAT = recordFormat(
  z.object({
    files: z.array(z.object({ path: text, before: optional(fileContent), after: optional(fileContent) })),
    choices,
  }),
);

/** `resolutions/<key>`: a recorded resolution, of one conflict (`data`) or of one patch's whole merge (`changes`). */
export const RESOLUTION_FORMAT = recordFormat(
  z.object({ patch: text, paths: texts, data: optional(text), changes: optional(z.array(fileChange)) }),
);

/** `.patchq-files`, in a folder that `apply --into` writes: the files that it wrote, with their size and time. */
export const WRITTEN_FILES_FORMAT = recordFormat(
  z.object({
    tree: optional(text),
    root: optional(text),
    files: z.array(z.object({ path: text, mode, id: text, stat: text })),
  }),
);

/** `merging/files`: the project's files that a paused merge reads from `merging/<their index>`, and not from the disk. */
export const MERGING_FORMAT = recordFormat(z.object({ paths: texts }));

/** The file of `resolve --export`: a pause, without anything that names the clone it was made in. */
export const HANDOVER_FORMAT = recordFormat(
  z.object({
    kind: z.literal("patchq pause"),
    tree: text,
    inputs: z.record(text, text),
    /** The receiver decides whether to commit or to accept losses, and no word of a hinted command is the sender's. */
    plan: z.extend(z.omit(plan, { repeat: true, editOptions: true, acceptLosses: true, commit: true, merge: true }), {
      command: text.check(z.regex(/^(?!merge$)[a-z]+$/)),
      base: pin,
      target: pin,
    }),
    /** For a pause at new sweep sites: the entry from which those are reviewed. */
    reviewFrom: optional(z.int()),
    /** What tells the paused patch's conflicts from any others. */
    conflicts: text,
    /** How the tree differs from what the pause wrote. */
    files: z.array(write),
    choices,
    /** The recorded resolutions that the replay uses. */
    resolutions: z.array(z.object({ key: text, resolution: RESOLUTION_FORMAT.schema })),
  }),
);
