import * as z from "zod/mini";
import { STATUSES } from "../base/status.js";
import type { ProblemCode } from "../base/warnings.js";

const described = <T extends z.ZodMiniType>(schema: T, description: string): T => schema.check(z.describe(description));
const text = (description: string): z.ZodMiniString<string> => described(z.string(), description);
const maybeText = (description: string): z.ZodMiniOptional<z.ZodMiniString<string>> => z.optional(text(description));
const whole = (description: string): z.ZodMiniNumberFormat => described(z.int(), description);
const lines = (description: string): z.ZodMiniOptional<z.ZodMiniArray<z.ZodMiniString<string>>> =>
  z.optional(described(z.array(z.string()), `${description}, without newlines`));

const status = z.enum(STATUSES);

const commit = z.object({
  id: z.string(),
  subject: z.string(),
  author: z.string(),
  date: text("ISO 8601"),
});

const cause = z.object({
  id: z.string(),
  message: z.string(),
  onlyReformats: z.optional(described(z.boolean(), "In these lines it changes only white space")),
});

const evidence = z.object({
  atTarget: z.optional(
    described(
      z.array(
        z.object({
          text: z.string(),
          kind: z.enum(["line", "name"]),
          change: described(z.enum(["added", "removed", "kept"]), "What the patch does to it"),
          inConflict: z.optional(z.boolean()),
          sites: described(
            z.array(z.object({ path: z.string(), line: z.int(), text: text("That line at the target") })),
            "Nearest first; empty for nowhere",
          ),
          moreSites: z.optional(z.int()),
        }),
      ),
      "Where the target has the patch's lines and rare names, in any file",
    ),
  ),
  unsearchedFiles: z.optional(whole("Files of a very large target that `atTarget` does not cover")),
});

const pin = z.object({
  commit: text("For an archive, the commit that patchq made of it"),
  ref: maybeText("The tag, branch or archive name"),
});

const problem = z.object({
  // Only the compiler insists on a listed code, because a report from another release may have others.
  code: text("A stable name for this kind of problem") as z.ZodMiniType<ProblemCode>,
  message: z.string(),
  file: maybeText("Relative to the project's root"),
  line: z.optional(z.int()),
  hint: maybeText("What to do next"),
});

const hunk = z.object({
  path: text("The file that the hunk names, relative to the tree"),
  newPath: maybeText("Where upstream moved that file"),
  line: whole("The hunk's first line in that file at the target; 1 for a whole-file change"),
  answeredLine: z.optional(whole("Where its first conflict was, once that is answered")),
  patchLine: whole("The hunk's line in the patch file"),
  status,
  method: maybeText("How it was resolved, or which rule has a proposal"),
  note: maybeText("A plain explanation"),
  blockedBy: maybeText("The earlier patch whose unresolved hunk it lies on"),
  upstreamCommit: z.optional(commit),
  fingerprint: text("Stays the same while the patch's name, the path and the hunk's changed lines do"),
  conflicts: z.optional(
    z.array(
      z.object({
        line: whole("The first line at the target; for the paused patch, in the tree's file now"),
        base: described(z.array(z.string()), "The lines that the patch was written on"),
        upstream: described(z.array(z.string()), "What upstream made of them"),
        patch: described(z.array(z.string()), "What the patch made of them"),
        proposal: lines("The proposed result"),
        method: maybeText("The rule that proposes it"),
        commits: z.optional(
          described(z.array(cause), "Upstream's commits behind it; those that only reformat come last"),
        ),
      }),
    ),
  ),
  movedEdits: z.optional(
    described(
      z.array(z.object({ path: z.string(), before: z.array(z.string()), after: z.array(z.string()) })),
      "What the hunk's proposals would change where upstream moved the code",
    ),
  ),
  expected: lines("For a hunk that fails at its own base, the lines that it expects"),
  found: lines("The nearest lines found, starting at `line`"),
});

const sweep = z.object({
  from: z.string(),
  to: z.string(),
  newSites: z.array(z.object({ path: z.string(), line: z.int(), text: text("The line at the target") })),
  extended: described(z.boolean(), "Whether the new sites joined the patch"),
  declared: z.optional(described(z.boolean(), "The patch's Sweep header asks for it, so it is extended unasked")),
  header: maybeText("For an inferred sweep with new sites or proposals, the line that would declare it"),
});

const goneName = z.object({
  name: text("Upstream had it at the base, and has it nowhere at the target"),
  renamedTo: maybeText("What upstream wrote in its place"),
  path: z.string(),
  line: whole("The line that uses it, in the file as this patch leaves it"),
});

const patch = z.object({
  file: text("As the manifest lists it"),
  location: text("The patch file relative to the project's root; the manifest, for a patch read through `from`"),
  borrowed: z.optional(described(z.boolean(), "Read through `from`, so `patchLine` is no line of `location`")),
  inTree: z.optional(described(z.boolean(), "Edits with no patch file yet, so `location` is the tree's folder")),
  subject: z.string(),
  status,
  method: maybeText("The method that applies to the patch as a whole, if any"),
  note: maybeText("A plain explanation"),
  action: z.optional(described(z.enum(["kept", "rewritten", "added", "dropped"]), "What became of the patch file")),
  upstreamCommit: z.optional(commit),
  revertCommit: z.optional(commit),
  partial: z.optional(
    described(z.boolean(), "Upstream lacks a hunk or a part of one, so `--accept safe` does not drop the patch"),
  ),
  advice: z.optional(
    described(
      z.object({
        action: z.literal("drop"),
        reasons: z.array(z.string()),
        against: z.optional(described(z.array(z.string()), "What of the patch upstream lacks")),
      }),
      "Why the patch is probably obsolete. Advice is shown, and never acted on.",
    ),
  ),
  touchedBy: z.optional(
    described(z.array(commit), "Upstream's commits that changed the lines of the patch's open hunks, oldest first"),
  ),
  upstreamStatus: maybeText("The patch's Upstream-Status, Upstream or Forwarded header"),
  message: maybeText("For a patch that needs a person: its subject and message, with its headers"),
  ...evidence.shape,
  hunks: z.array(hunk),
  sweeps: z.array(sweep),
  goneNames: z.optional(described(z.array(goneName), "Lines that the patch adds, and that use a name which is gone")),
  lost: z.optional(whole("Lines of this patch's change that are neither in the new result nor upstream's own")),
  undone: z.optional(whole("Lines of upstream's change that this patch now takes out again")),
  lostRemovals: z.optional(whole("Those of `lost` that the patch removed; it added the others")),
  undoneRemovals: z.optional(whole("Those of `undone` that upstream removed; it added the others")),
  notUpstream: lines(
    "For a patch that is dropped as upstream's: the first lines that upstream lacks, each as `path: +line`",
  ),
  interdiff: lines("How the patch's own changes differ from before: a diff of the two diffs"),
});

const release = z.object({
  ref: z.string(),
  commit: z.string(),
  needsPerson: z.boolean(),
  patches: z.array(z.object({ file: z.string(), status, newSites: z.int() })),
  remembered: z.optional(whole("Hunks that only this clone's recorded resolutions resolve")),
});

const fileChange = z.enum(["added", "changed", "removed"]);

const alsoBrings = z.object({
  submodules: z.array(
    z.object({
      path: z.string(),
      change: fileChange,
      from: maybeText("The commit at the pin"),
      to: maybeText("The commit at the target"),
      fromUrl: maybeText("Given only if the URL changes"),
      toUrl: maybeText("Given only if the URL changes, or the submodule is new"),
    }),
  ),
  licenses: described(z.array(z.object({ path: z.string(), change: fileChange })), "Licence and notice files"),
  lostCommits: described(
    z.array(commit),
    "The pin's commits of which the target has none with the same change or subject, and no cherry-pick",
  ),
  alteredCommits: z.optional(
    described(z.array(commit), "The pin's commits that the target has under the same subject, with another change"),
  ),
});

export const treeReportSchema = z.object({
  name: z.string(),
  manifest: text("Relative to the project's root"),
  repo: maybeText("Upstream's URL, without credentials"),
  outcome: described(
    z.enum(["done", "unchanged", "judged", "failed", "paused", "error"]),
    "`judged`: nothing was to be written, and there is no finding. `failed`: there is a finding.",
  ),
  from: z.optional(pin),
  to: z.optional(pin),
  treeId: maybeText("The git tree id of the result"),
  writtenTo: maybeText("Where `apply` or `export` put the result: the tree's folder, or the path as it was given"),
  hostCommit: maybeText("The commit that `--commit` made in the host repository"),
  patches: z.array(patch),
  problems: described(z.array(problem), "Findings other than hunks, sweeps and gone names"),
  warnings: z.array(problem),
  pausedAt: z.optional(whole("The index in `patches` of the patch at which the operation is paused")),
  next: maybeText("What to do next"),
  error: z.optional(problem),
  behind: z.optional(
    z.object({
      commits: whole("Commits that only the target has"),
      pinOnly: whole("Commits that only the pin has"),
      days: z.int(),
      releases: described(z.array(z.string()), "Newer releases, oldest first"),
    }),
  ),
  alsoBrings: z.optional(described(alsoBrings, "What the bump changes besides the patches")),
  releases: z.optional(described(z.array(release), "Oldest first")),
  newestClearRelease: maybeText("The newest release that needs no person"),
  known: z.optional(described(z.array(z.string()), "Fingerprints of the findings that the baseline already had")),
});

/** What `apply`, `check`, `drift`, `rebase`, `refresh` and the commands that shape a queue print with `--json`. */
export const reportSchema = z.object({
  version: z.literal(1),
  command: z.string(),
  /** With `--shard`: which part of the trees this is. */
  shard: z.optional(z.object({ index: z.int(), count: z.int() })),
  trees: z.array(treeReportSchema),
  error: z.optional(problem),
});

export type Report = z.infer<typeof reportSchema>;
export type TreeReport = z.infer<typeof treeReportSchema>;
export type PatchReport = z.infer<typeof patch>;
export type HunkReport = z.infer<typeof hunk>;
export type SweepReport = z.infer<typeof sweep>;
export type GoneNameReport = z.infer<typeof goneName>;
export type ReleaseReport = z.infer<typeof release>;
export type CauseReport = z.infer<typeof cause>;
export type Evidence = z.infer<typeof evidence>;
export type CommitReport = z.infer<typeof commit>;
export type Problem = z.infer<typeof problem>;

export type AlsoBrings = z.infer<typeof alsoBrings>;
