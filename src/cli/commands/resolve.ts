import { required } from "../../base/collections.js";
import { PatchqError } from "../../base/error.js";
import { count, printable, shellWord } from "../../base/text.js";
import type { ConflictList } from "../../commands/resolve.js";
import type { Paint } from "../../render/terminal.js";
import { inert } from "../../render/terminal.js";
import { costWords, totalCost } from "../../report/cost.js";
import { plain } from "../../report/document.js";
import { aboutPatch } from "../../report/evidence.js";
import { againstLines } from "../../report/phrases.js";
import type { ChangeOptions } from "../../sequencer/change-queue.js";
import type { Call } from "../call.js";
import { command } from "../command.js";
import { flag, PAUSE_FLAGS, type Values } from "../flags.js";
import { finish, isResuming, resumption } from "../pausing.js";
import { table } from "../views.js";

const FLAGS = {
  list: flag.boolean("--list", "list the paused patch's conflicts"),
  take: flag.choice("--take <choice>", "resolve conflicts with this choice", [
    "upstream",
    "patch",
    "both",
    "both-patch-first",
    "proposal",
    "open",
  ]),
  at: flag.list("--at <place>", "select a conflict by number, PATH or PATH:LINE (default: all that are open)"),
  hunks: flag.boolean("--hunks", "show the paused patch's hunks that merged without a conflict"),
  leaveOut: flag.list("--leave-out <place>", "leave merged hunks out of the patch, by number, PATH or PATH:LINE"),
  putBack: flag.list("--put-back <place>", "put back hunks that were left out"),
  edit: flag.boolean("--edit", "open a conflict in $VISUAL or $EDITOR"),
  mergetool: flag.boolean("--mergetool", "open a conflict's file in git's merge tool"),
  into: flag.patch("--into <patch>", "with --continue, put all the edits in this patch"),
  export: flag.string("--export <file>", "write the pause and its answers to a file, for a teammate"),
  import: flag.string("--import <file>", "take over a pause that --export wrote in another clone"),
  trust: flag.string("--trust <address>", "with --import, allow an address of upstream that the manifest lacks"),
  forget: flag.optional("--forget [patch-or-path]", "forget remembered answers, so that the conflicts are asked again"),
  ...PAUSE_FLAGS,
};

export const resolveCommand = command({
  name: "resolve",
  operands: "[NAME]",
  about: "Resolve the conflicts of a paused operation, or of a queue that does not apply to its own pin",
  flags: FLAGS,
  common: ["list", "take", "at", "continue", "skip", "abort"],
  examples: ["resolve", "resolve zlib --at inflate.c --take patch --continue"],
  async run(call) {
    const { flags } = call;
    const { forget, resolve } = await import("../../commands/resolve.js");

    const options = { ...call.options, name: call.operands(0).name };
    if (flags.forget) {
      const forgotten = await forget({ ...options, only: flags.forget === true ? undefined : flags.forget });
      return call.print({ version: 1, forgotten }, () => [
        forgotten.length > 0
          ? `forgot the resolutions for ${forgotten.join(", ")}`
          : "there is no such resolution to forget",
      ]);
    }
    const isAboutConflicts =
      flags.take ||
      flags.accept ||
      flags.acceptProposals ||
      flags.extendSweeps ||
      flags.edit ||
      flags.mergetool ||
      flags.list;
    const hasAction = isAboutConflicts || flags.hunks || flags.leaveOut || flags.putBack;
    const isLeaving = isResuming(flags);
    if (!isLeaving && (flags.add || ((flags.verify || flags.commit) && (hasAction || !call.isInteractive))))
      throw new PatchqError("usage", "--add, --verify and --commit go with --continue or --skip");
    if (hasAction && !isLeaving && (flags.output || !["text", "json"].includes(flags.format ?? "text")))
      throw new PatchqError("usage", "the list of conflicts is only text or JSON", {
        hint: "for the pause's report, give --format or --output with no other action",
      });
    if (flags.at && !isAboutConflicts)
      throw new PatchqError("usage", "--at only selects conflicts; add --take, --edit or --mergetool");
    if (flags.export !== undefined || flags.import !== undefined || flags.trust !== undefined) {
      if (hasAction || isLeaving)
        throw new PatchqError("usage", "--export and --import cannot be used with another action");
      return handOver(call, options);
    }
    if (hasAction || !isLeaving) {
      const report = await resolve({ ...options, force: flags.force, changedBy: flags.changedBy });
      if (!hasAction || report.trees[0]?.outcome !== "paused") return finish(call, report);
    }
    const listed = hasAction ? await act(flags, options) : undefined;
    // Continuing checks the balance again, and a drop makes it moot.
    call.warn(listed?.warnings.filter(({ code }) => !isLeaving || code !== "unbalanced") ?? []);
    const resumed = await resumption(call, options.name);
    if (resumed || !listed) return finish(call, resumed ?? (await resolve(options)));
    const { draw } = await import("../../render/figures.js");
    const diff = (before: string[], after: string[]): string[] =>
      draw({ kind: "change", of: "patch", label: "", before, after }, { paint: call.paint, width: 100, verbose: true });
    call.print(listed, () => [
      ...(flags.list ? evidenceLines(listed, call.flags.verbose) : []),
      ...conflictLines(listed, call.paint),
      ...mergedLines(listed, flags.hunks ? diff : undefined),
    ]);
    const isOpen = !listed.dropped && listed.conflicts.some(({ state }) => state === "open");
    if (isOpen) call.hint(`edit the files in ${listed.folder}, or answer with --at NUMBER --take CHOICE`);
    call.hint(
      `${isOpen ? "when all are resolved" : "continue with"}: patchq resolve ${shellWord(listed.tree)} --continue`,
    );
    return 0;
  },
});

async function handOver(call: Call<Values<typeof FLAGS>>, options: ChangeOptions): Promise<number> {
  const { export: output, import: source, trust, force, changedBy } = call.flags;
  if (source !== undefined && output === undefined) {
    const { importPause } = await import("../../commands/handover/import.js");
    return finish(call, await importPause({ ...options, source, trust, force }));
  }
  if (output === undefined || source !== undefined || trust !== undefined)
    throw new PatchqError("usage", "give --export, or --import with or without --trust");
  const { exportPause } = await import("../../commands/handover/export.js");
  const exported = await exportPause({ ...options, output, changedBy });
  const { tree, patch, summary, warnings } = exported;
  const state = patch ? `${printable(patch)} has ${summary || "nothing"} open` : "verify failed";
  call.warn(warnings);
  call.print(exported, () => [`${printable(tree)}: wrote the pause to ${printable(output)}; ${state}`]);
  call.hint(`in a clone at the same commit: patchq resolve --import ${shellWord(output)}`);
  call.hint(`then end the pause here: patchq resolve ${shellWord(tree)} --abort`);
  return 0;
}

async function act(flags: Values<typeof FLAGS>, options: ChangeOptions): Promise<ConflictList> {
  const { choose, entriesAt, leaveOut, listConflicts, openConflicts } = await import("../../commands/resolve.js");
  const { at, take } = flags;
  const warnings: ConflictList["warnings"] = [];
  if (flags.acceptProposals || flags.accept) {
    const accept = flags.acceptProposals ? undefined : flags.accept;
    warnings.push(...(await choose({ ...options, take: "proposal", accept, at: take ? undefined : at })).warnings);
  }
  if (flags.extendSweeps) warnings.push(...(await choose({ ...options, take: "proposal", sites: true })).warnings);
  if (take) warnings.push(...(await choose({ ...options, take, at })).warnings);
  if (flags.leaveOut) warnings.push(...(await leaveOut({ ...options, at: flags.leaveOut })).warnings);
  if (flags.putBack) warnings.push(...(await leaveOut({ ...options, at: flags.putBack, putBack: true })).warnings);
  if (flags.edit || flags.mergetool) {
    const { editConflict, mergeConflict } = await import("../../conflicts/editors.js");
    const conflicts = await openConflicts(options);
    const [entry] = at ? entriesAt(conflicts, required(at[0])) : [...conflicts.blocking(), ...conflicts.entries];
    if (entry) await (flags.edit ? editConflict : mergeConflict)(conflicts, entry);
    warnings.push(...conflicts.session.warnings);
  }
  // Only the balance of the final result counts, and the last listing reports that.
  const listed = await listConflicts({ ...options, brief: !flags.list || isResuming(flags) });
  return { ...listed, warnings: [...warnings.filter(({ code }) => code !== "unbalanced"), ...listed.warnings] };
}

/** With `diff`, every merged hunk and its lines. Otherwise a count, and those that are not as the patch has them. */
function mergedLines(
  { tree, merged, dropped }: ConflictList,
  diff?: (before: string[], after: string[]) => string[],
): string[] {
  const isWhole = diff !== undefined;
  if (!isWhole && (dropped || merged.length === 0)) return [];
  const listed = merged.filter(({ state }) => isWhole || state !== "kept");
  const rows = table(
    listed.map(({ number, state, path, line, note }) => [
      String(number),
      state,
      `${path}${line ? `:${line}` : ""}`,
      note ?? "",
    ]),
  );
  const verb = `patchq resolve ${printable(shellWord(tree))}`;
  const next = isWhole ? `leave one out with: ${verb} --leave-out NUMBER` : `show them with: ${verb} --hunks`;
  return [
    `${count(merged.length, "hunk")} merged without a conflict${merged.length > 0 ? `; ${next}` : ""}`,
    ...listed.flatMap(({ upstream = [], patch = [] }, index) => [
      required(rows[index]).trimEnd(),
      ...(isWhole && upstream.length + patch.length > 0
        ? diff(upstream, patch).map((line) => `     ${inert(line)}`)
        : []),
    ]),
  ];
}

function evidenceLines(listed: ConflictList, verbose?: boolean): string[] {
  const parts = aboutPatch(listed, verbose).map((line) => printable(plain(line)));
  return parts.length > 0 ? [...parts, ""] : [];
}

function conflictLines(
  { tree, patch, dropped, advice, open: counts, conflicts }: ConflictList,
  paint: Paint,
): string[] {
  const open = conflicts.filter(({ state }) => state === "open").length;
  const rows = conflicts.map(({ number, state, kind, path, line, proposal, note }) => [
    String(number),
    state,
    path === undefined ? "the whole patch" : `${path}${line ? `:${line}` : ""}`,
    kind === "site"
      ? (note ?? "new sweep site")
      : [note, proposal && `proposal: ${proposal}`].filter(Boolean).join("; "),
  ]);
  const costs = ({ state, cost, costs = {} }: ConflictList["conflicts"][number]): string[] =>
    (state === "open"
      ? Object.entries(costs).map(([side, one]) => [`--take ${side}`, costWords(one)])
      : [["this answer", costWords(cost ?? {})]]
    ).flatMap(([subject, words]) => (words ? [`       ${subject} ${words}`] : []));
  const total = costWords(totalCost(conflicts.map(({ cost }) => cost ?? {})));
  const isSum = !dropped && total !== "" && conflicts.length - open > 1;
  return [
    `${paint(printable(tree), "strong")}: ${printable(patch)} has ${counts || "nothing"} open${dropped ? ", and is marked to be dropped" : ""}`,
    ...(dropped ? [] : (advice?.reasons ?? [])).map(
      (reason) => `  ${paint("advice to drop:", "proposed")} ${printable(reason)}`,
    ),
    ...(dropped || !advice ? [] : againstLines(advice)).map((fact) => `  ${printable(fact)}`),
    ...table(rows).flatMap((row, index) => [row, ...(dropped ? [] : costs(required(conflicts[index])))]),
    ...(isSum ? [`In all, this ${total}.`] : []),
  ];
}
