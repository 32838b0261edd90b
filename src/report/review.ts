import type { LineCounts } from "../audit/audit.js";
import { groupBy } from "../base/collections.js";
import { baseName } from "../base/paths.js";
import { count, shortId } from "../base/text.js";
import { alsoBringsEntries, alsoBringsFact } from "./also-brings.js";
import { costWords, totalCost } from "./cost.js";
import type { Card, Line, ReportEntry, Tone } from "./document.js";
import { pinLabel } from "./phrases.js";
import type { Problem, TreeReport } from "./schema.js";

/** What `review` prints with `--json`. */
export interface Review {
  version: 1;
  command: "review";
  /** The host's commit that the queues are compared with. */
  since: string;
  trees: TreeReview[];
}

export interface TreeReview {
  name: string;
  /** Missing for a tree that is new. */
  from?: TreeReport["from"];
  /** Missing for a tree that is gone. */
  to?: TreeReport["to"];
  /** The queue in order, and then the dropped patches. */
  patches: PatchReview[];
  /** The manifest's other keys that have a new value, as JSON. */
  settings: { key: string; before?: string; after?: string }[];
  /** What a bump changes besides the patches, as in `drift`. */
  alsoBrings?: TreeReport["alsoBrings"];
  warnings: Problem[];
  error?: Problem;
}

export interface PatchReview extends LineCounts {
  file: string;
  subject: string;
  /** About what the patch does to the tree. A new name, place or message leaves it `unchanged`. */
  change: "added" | "dropped" | "changed" | "unchanged";
  renamedFrom?: string;
  /** It has another place among the patches that stayed. */
  moved?: boolean;
  /** The variants that it belongs to, if they have changed or the patch is new. */
  when?: string[];
  /** How the patch's own lines differ: a diff of the two diffs. */
  interdiff?: string[];
  /** The lines that its header lost (`-`) and gained (`+`). */
  message?: string[];
  /** The files that the lost and the undone lines are in. */
  lostIn?: string[];
  undoneIn?: string[];
}

const LEGEND =
  "Below, the first sign says that a line left (-) or joined (+) the patch; the second, that the patch removes or adds it";

const TONES: Record<PatchReview["change"], Tone> = {
  added: "clean",
  dropped: "conflict",
  changed: "proposed",
  unchanged: "faint",
};

/** A tree's review in words: the patches, and then what else a bump brings. */
export function reviewCard(tree: TreeReview, since: string, verbose = false): Card {
  const { name, from, to, patches, settings, error } = tree;
  const lead: Line = [{ code: name }, ": "];
  if (error) return { headline: [...lead, "could not be reviewed"], facts: [[{ code: error.message }]], entries: [] };
  const news = patches.filter(isNews);
  const isBump = from?.commit !== to?.commit || from?.ref !== to?.ref;
  const pin: Line = !from
    ? ["a new tree, on ", ...pinLabel(to)]
    : !to
      ? ["the tree is removed"]
      : isBump
        ? ["the pin moves from ", ...pinLabel(from), " to ", ...pinLabel(to)]
        : news.length + settings.length > 0
          ? ["the pin stays at ", ...pinLabel(to)]
          : ["no change since ", { code: shortId(since) }];
  const kinds = [...groupBy(patches, ({ change }) => change)].map(([change, some]) => `${some.length} ${change}`);
  const cost = costWords(totalCost(patches));
  const value = (json: string | undefined): Line => (json === undefined ? ["not set"] : [{ code: json }]);
  const facts: Line[] = [
    ...(patches.length > 0 ? [[`${count(patches.length, "patch", "patches")}: ${kinds.join(", ")}`]] : []),
    ...(cost ? [[{ text: `The new queue ${cost}`, tone: "proposed" as const }]] : []),
    ...(!cost && isBump && from && to ? [["No line of a patch is lost, and none of upstream's change is undone"]] : []),
    ...alsoBringsFact(tree),
    ...settings.map(({ key, before, after }) =>
      before === after
        ? [{ code: key }, " has changed in the login or query of an address, which is not shown; read the manifest"]
        : [{ code: key }, " was ", ...value(before), ", and is ", ...value(after)],
    ),
    ...tree.warnings.map(
      ({ message, file }): Line => ["Warning: ", ...(file ? [{ code: file }, ": "] : []), { code: message }],
    ),
  ];
  const entries = patches.flatMap((patch, index) => (verbose || isNews(patch) ? patchEntry(patch, index) : []));
  if (entries.some(({ figures }) => figures)) facts.push([{ text: LEGEND, tone: "faint" }]);
  return { headline: [...lead, ...pin], facts, entries: [...entries, ...alsoBringsEntries(tree, verbose)] };
}

function isNews({ change, renamedFrom, moved, when, message, interdiff }: PatchReview): boolean {
  return change !== "unchanged" || Boolean(renamedFrom || moved || when || message || interdiff);
}

function patchEntry(patch: PatchReview, index: number): ReportEntry {
  const { file, subject, change, renamedFrom, moved, when, message, lostIn, undoneIn, interdiff = [] } = patch;
  const cost = costWords(patch);
  const notes: (Line | false | undefined | "")[] = [
    subject && [{ code: subject }],
    renamedFrom && ["was ", { code: renamedFrom }],
    moved && [`has another place in the queue: number ${index + 1}`],
    change === "added" && [`is number ${index + 1} in the queue`],
    when && (when.length > 0 ? ["applies only with ", { code: when.join(", ") }] : ["now applies with every variant"]),
    cost ? [{ text: `this ${cost}`, tone: "proposed" }] : change === "dropped" && ["none of its lines is lost"],
    lostIn && ["the lost lines are in ", ...fileList(lostIn)],
    undoneIn && ["the undone lines are in ", ...fileList(undoneIn)],
  ];
  const lines = [...(message ? ["## (the patch's message)", ...message] : []), ...interdiff];
  return {
    line: [{ code: file }, ": ", { text: change, tone: TONES[change] }],
    notes: notes.filter((note) => Array.isArray(note)),
    figures: lines.length > 0 ? [{ kind: "interdiff", lines }] : undefined,
  };
}

const NAMED_FILES = 3;

/** Several whole paths would fill more than a line. */
function fileList(paths: readonly string[]): Line {
  const named = paths
    .slice(0, NAMED_FILES)
    .flatMap((path, index): Line => [...(index > 0 ? [", "] : []), { code: paths.length > 1 ? baseName(path) : path }]);
  return paths.length > NAMED_FILES ? [...named, ` and ${count(paths.length - NAMED_FILES, "more file")}`] : named;
}
