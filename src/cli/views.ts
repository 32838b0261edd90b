import type { Bytes } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { formatSize } from "../base/limits.js";
import { count, printable, shellWord, shortId } from "../base/text.js";
import type { CacheListing } from "../commands/cache.js";
import type { Listing, PatchSummary } from "../commands/list.js";
import type { LoggedOperation } from "../commands/log.js";
import type { ConflictList } from "../commands/resolve.js";
import type { Status, TreeStatus } from "../commands/status.js";
import type { Authors } from "../commands/which.js";
import { costWords, totalCost } from "../report/cost.js";
import { shownLines } from "../report/outcomes.js";
import { type Paint, pad, widest } from "../report/terminal.js";

const MOST_PATHS = 20;

export function statusLines({ trees }: Status, paint: Paint): string[] {
  return trees.flatMap((tree) => {
    const { name, state, edits, untracked } = tree;
    const word = shellWord(name);
    const pin = tree.ref ? `${tree.ref} (${shortId(tree.pin)})` : (tree.archive ?? shortId(tree.pin));
    const advice: Record<TreeStatus["state"], string[]> = {
      applied: [],
      unapplied: [`make the tree with: patchq apply ${word}`],
      outdated: [`the manifest or a patch has changed; run: patchq apply ${word}`],
      edited: [`take the ${tree.hasCommits ? "commits" : "edits"} into the queue with: patchq refresh ${word}`],
      editing: [`the tree is at ${tree.at}; return to the top with: patchq refresh ${word}`],
      paused: [`${tree.at ? `stopped at ${tree.at}` : "verify failed"}; go on with: patchq resolve ${word}`],
    };
    const rows = [
      ...edits.map(({ change, path }) => `${change.padEnd(9)} ${path}`),
      ...untracked.map((path) => `untracked ${path}`),
    ];
    const details = [
      ...(tree.stale ? [`stale: the pin has left what the patches were written on; run: patchq refresh ${word}`] : []),
      ...rows.slice(0, MOST_PATHS),
      ...(rows.length > MOST_PATHS ? [`and ${rows.length - MOST_PATHS} more`] : []),
      ...advice[state],
    ];
    const rest = printable(`${count(tree.patches.length, "patch", "patches")} on ${pin}, in ${tree.path}`);
    const headline = `${paint(printable(name), "strong")}: ${paint(state, state === "applied" ? "clean" : "proposed")}; ${rest}`;
    return [headline, ...details.map((line) => `  ${printable(line)}`)];
  });
}

export function listLines({ trees }: Listing, paint: Paint): string[] {
  return trees.flatMap(({ name, patches }) => [
    `${paint(printable(name), "strong")}: ${count(patches.length, "patch", "patches")}`,
    ...table(patches.map((patch) => [String(patch.number), patch.file, changeSize(patch.files), patch.subject])),
  ]);
}

export function whichLines({ trees, line, edited }: Authors, path: string, paint: Paint): string[] {
  const touching = trees.filter(({ patches }) => patches.length > 0);
  const listed = listLines({ version: 1, trees: touching }, paint);
  const earlier = listed.length > 0 ? "; the line that it replaces is from:" : "";
  if (edited) return [printable(`${path} is in the file on disk, but not in the queue's result${earlier}`), ...listed];
  if (listed.length > 0) return listed;
  return [printable(line === undefined ? `no patch touches ${path}` : `no patch wrote ${path}: it is upstream's line`)];
}

export function statLines({ file, subject, files }: PatchSummary): string[] {
  const rows = files.map((one) => [one.oldPath ? `${one.oldPath} => ${one.path}` : one.path, changeSize([one])]);
  return [printable(subject ? `${file}: ${subject}` : file), ...table(rows)];
}

export function patchLines(source: Bytes, paint: Paint): string[] {
  return shownLines(source).map((line) => {
    const tone = /^(diff |--- |\+\+\+ )/.test(line) ? "strong" : line.startsWith("@@") ? "merged" : undefined;
    return paint(
      printable(line),
      tone ?? (line.startsWith("+") ? "clean" : /^-(?!--?\s?$)/.test(line) ? "conflict" : undefined),
    );
  });
}

export function conflictLines({ tree, patch, dropped, conflicts }: ConflictList, paint: Paint): string[] {
  const open = conflicts.filter(({ state }) => state === "open").length;
  const rows = conflicts.map(({ number, state, kind, path, line, proposal, note }) => [
    String(number),
    state,
    path === undefined ? "the whole patch" : `${path}${line ? `:${line}` : ""}`,
    kind === "site" ? "new sweep site" : [note, proposal && `proposal: ${proposal}`].filter(Boolean).join("; "),
  ]);
  const costs = ({ state, cost, costs = {} }: ConflictList["conflicts"][number]): string[] =>
    (state === "open"
      ? Object.entries(costs).map(([side, one]) => [`--take ${side}`, costWords(one)])
      : [["this answer", costWords(cost ?? {})]]
    ).flatMap(([subject, words]) => (words ? [`       ${subject} ${words}`] : []));
  const total = costWords(totalCost(conflicts.map(({ cost }) => cost ?? {})));
  const isSum = !dropped && total !== "" && conflicts.length - open > 1;
  return [
    `${paint(printable(tree), "strong")}: ${printable(patch)} has ${open} of ${count(conflicts.length, "conflict")} open${dropped ? ", and is marked to be dropped" : ""}`,
    ...table(rows).flatMap((row, index) => [row, ...(dropped ? [] : costs(required(conflicts[index])))]),
    ...(isSum ? [`In all, this ${total}.`] : []),
  ];
}

export function undoLines({ tree, summary, files }: LoggedOperation): string[] {
  const verbs = { added: "removed", changed: "restored", deleted: "restored" };
  const rows = files.slice(0, MOST_PATHS).map(({ change, path }) => [verbs[change], path]);
  return [
    printable(`${tree}: undid ${summary}`),
    ...table(rows),
    ...(files.length > MOST_PATHS ? [`  and ${files.length - MOST_PATHS} more`] : []),
  ];
}

export function logLines(operations: LoggedOperation[], verbose: boolean): string[] {
  if (operations.length === 0) return ["nothing to undo"];
  return operations.flatMap(({ time, tree, summary, files }) => [
    printable(`${time.slice(0, 16).replace("T", " ")} UTC  ${tree}: ${summary} (${count(files.length, "file")})`),
    ...(verbose ? table(files.map(({ change, path }) => [change, path])) : []),
  ]);
}

export function cacheLines({ path, upstreams }: CacheListing): string[] {
  const kept = upstreams.filter(({ pruned }) => !pruned);
  const size = formatSize(kept.reduce((sum, { bytes }) => sum + bytes, 0));
  const rows = upstreams.map(({ upstream, bytes, lastUsed, pruned }) => [
    formatSize(bytes),
    pruned ? "pruned" : `used ${lastUsed.slice(0, 10)}`,
    upstream,
  ]);
  return [printable(`${path}: ${count(kept.length, "upstream")}, ${size}`), ...table(rows)];
}

function changeSize(files: PatchSummary["files"]): string {
  const total = (side: "added" | "removed"): number => files.reduce((sum, file) => sum + file[side], 0);
  return `+${total("added")} -${total("removed")}`;
}

function table(rows: string[][]): string[] {
  const cells = rows.map((row) => row.map(printable));
  const widths = (cells[0] ?? []).map((_, column) => widest(cells.map((row) => row[column] ?? "")));
  return cells.map((row) => `  ${row.map((cell, column) => pad(cell, widths[column] ?? 0)).join("  ")}`);
}
