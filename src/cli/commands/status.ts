import { count, printable, shellWord, shortId } from "../../base/text.js";
import type { Status, TreeStatus } from "../../commands/status.js";
import { recordCommand } from "../../manifest/hints.js";
import type { Paint } from "../../render/terminal.js";
import { command } from "../command.js";
import { recipes, variant } from "../flags.js";
import { MOST_PATHS } from "../views.js";

export const statusCommand = command({
  name: "status",
  operands: "[NAME…]",
  about: "Show whether each tree is applied, edited, stale or paused",
  flags: { recipes, variant },
  examples: ["status --json"],
  async run(call) {
    const { status } = await import("../../commands/status.js");
    const result = await status({ ...call.options, names: call.words });
    call.print(result, () => statusLines(result, call.paint));
    call.warn(result.trees.flatMap((tree) => tree.warnings));
    return 0;
  },
});

function pauseLines({ name, at, pause }: TreeStatus): string[] {
  if (!pause) return [];
  const { command, target, open, summary, dropped } = pause;
  const id = target && shortId(target.commit);
  const operation = `${command}${target ? ` to ${target.ref ? `${target.ref} (${id})` : id}` : ""}`;
  const state = dropped ? "it is marked to be dropped" : `${summary || "nothing"} open`;
  const flag = dropped || open === 0 ? " --continue" : "";
  return [
    at ? `${operation} stopped at ${at}: ${state}` : `${operation}: verify failed`,
    `continue with: patchq resolve ${shellWord(name)}${flag}`,
  ];
}

function statusLines({ trees }: Status, paint: Paint): string[] {
  if (trees.length === 0) return ["No recipe has a tree yet. Make one with: patchq apply NAME"];
  return trees.flatMap((tree) => {
    const { name, state, edits, untracked } = tree;
    const word = shellWord(name);
    const pin = tree.ref ? `${tree.ref} (${shortId(tree.pin)})` : (tree.version ?? tree.archive ?? shortId(tree.pin));
    const advice: Record<TreeStatus["state"], string[]> = {
      applied: [],
      unapplied: [`make the tree with: patchq apply ${word}`],
      outdated: [`the manifest or a patch has changed; run: patchq apply ${word}`],
      edited: [
        `add the ${tree.hasCommits ? "commits" : "edits"} to the queue with: ${recordCommand(tree, tree.hasCommits)}`,
        ...(tree.patches.length > 0 && !tree.hasCommits
          ? [`or make a new patch with: patchq new ${word} -m 'My change'`]
          : []),
      ],
      editing: [`the tree is at ${tree.at}; return to the top with: patchq refresh ${word}`],
      paused: pauseLines(tree),
    };
    const rows = [
      ...edits.map(({ change, path }) => `${change.padEnd(9)} ${path}`),
      ...untracked.map((path) => `untracked ${path}`),
    ];
    const details = [
      ...(tree.stale
        ? [`stale: the pin differs from the version that the patches were written on; run: patchq refresh ${word}`]
        : []),
      ...rows.slice(0, MOST_PATHS),
      ...(rows.length > MOST_PATHS ? [`and ${rows.length - MOST_PATHS} more`] : []),
      ...advice[state],
      ...(untracked.length > 0 ? ["an untracked file goes into a patch only with --add PATH"] : []),
    ];
    const rest = printable(`${count(tree.patches.length, "patch", "patches")} on ${pin}, in ${tree.path}`);
    const headline = `${paint(printable(name), "strong")}: ${paint(state, state === "applied" ? "clean" : "proposed")}; ${rest}`;
    return [headline, ...details.map((line) => `  ${printable(line)}`)];
  });
}
