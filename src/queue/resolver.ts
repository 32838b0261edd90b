import fs from "node:fs";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";
import type { Bytes } from "../base/bytes.js";
import { splitLines, toBuffer, toText } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { hashOf } from "../base/hash.js";
import { LIMITS } from "../base/limits.js";
import { shellWord } from "../base/text.js";
import { userEnvironment } from "../git/run.js";
import type { AppliedPatch, Resolver } from "../replay/model.js";
import { CONTEXT_LINES, commitReport, messageOf, sidesOf } from "../report/outcomes.js";
import type { Session } from "../session/session.js";
import { readPause } from "../state/pause.js";
import { ifPossible, readLimited, remove } from "../system/files.js";
import { runUserCommand } from "../system/user-command.js";
import type { Revision } from "../upstream/source.js";
import { atTargetOf } from "./at-target.js";

const DEFAULT_SECONDS = 120;
/** The shell's codes for a program that is not executable, and for one that is missing. */
const EXITS_NOT_RUN = [126, 127];
const MARKER = /^(<{7}|\|{7}|>{7})( |$)/gm;

/** What the resolver said about one merge. It is kept on the plan's entry, so that a pause does not ask again. */
export interface WithAnswers {
  resolverAnswers?: { key: string; data?: Bytes }[];
}

/**
 * Asks the user's `--resolver` about each conflicted file. The command is never stored, because a pause can come from
 * someone else. A patch that a pause has already passed is not asked about, since later answers build on its result.
 */
export function resolverOf(
  session: Session,
  patches: readonly (AppliedPatch & WithAnswers)[],
  pins: { base: Revision; target: Revision },
): Resolver | undefined {
  const { project, name, options } = session;
  if (options.resolver === undefined && !patches.some(({ resolverAnswers }) => resolverAnswers)) return undefined;
  const pause = readPause(project, name);
  const passed = pause?.report.patches.slice(0, pause.index).map(({ file }) => file) ?? [];
  return async (path, base, upstream, patch, applied: AppliedPatch & WithAnswers, commits, conflicts) => {
    const key = hashOf(path, base, upstream, patch);
    const known = applied.resolverAnswers?.find((answer) => answer.key === key);
    if (known?.data !== undefined || options.resolver === undefined || passed.includes(applied.file))
      return known?.data;
    const { subject, body } = applied.description;
    const open = { changes: applied.changes, disputed: { lines: conflicts, paths: [] } };
    const [evidence] = await atTargetOf(session, [open], pins);
    const lines = splitLines(upstream);
    const context = {
      version: 1,
      path: toText(path),
      patch: { file: applied.file, subject, body },
      commits: commits.map((commit) => ({ ...commitReport(commit), body: commit.body })),
      message: messageOf(applied.description),
      conflicts: conflicts.map((region) => {
        const [start, end] = [region.start.upstream, region.start.upstream + region.upstream.length];
        const before = lines.slice(Math.max(0, start - CONTEXT_LINES), start);
        return { line: start + 1, ...sidesOf(region, before, lines.slice(end, end + CONTEXT_LINES)) };
      }),
      ...evidence,
    };
    const data = await runResolver(session, options.resolver, path, { O: base, A: upstream, B: patch }, context);
    applied.resolverAnswers = [...(applied.resolverAnswers ?? []).filter((answer) => answer !== known), { key, data }];
    return data;
  };
}

/** As git runs a merge driver. */
async function runResolver(
  session: Session,
  command: string,
  path: Bytes,
  texts: Record<"O" | "A" | "B", Bytes>,
  context: object,
): Promise<Bytes | undefined> {
  const { project, options } = session;
  const [shown, seconds] = [toText(path), options.resolverTimeout ?? DEFAULT_SECONDS];
  const folder = fs.mkdtempSync(join(tmpdir(), "patchq-resolver-"));
  // Tools choose a language by the ending.
  const ending = extname(shown).replace(/[^\w.]/g, "");
  const files = {
    O: join(folder, `base${ending}`),
    A: join(folder, `upstream${ending}`),
    B: join(folder, `patch${ending}`),
  };
  const words: Record<string, string> = {
    ...files,
    P: shown.replace(/^-/, "./-"),
    L: "7",
    S: "base",
    X: "upstream",
    Y: "patch",
  };
  const line = command.replace(/%([OABPLSXY%])/g, (_, letter) =>
    letter === "%" ? "%" : shellWord(required(words[letter])),
  );
  const noAnswer = (why: string): undefined => {
    session.warn("resolver-failed", `the resolver gave no answer for ${shown}: ${why}`);
  };
  const outputs = ["stdout", "stderr"].map((name) => join(folder, name)) as [string, string];
  const descriptors = outputs.map((file) => fs.openSync(file, "w")) as [number, number];
  try {
    for (const side of ["O", "A", "B"] as const) fs.writeFileSync(files[side], toBuffer(texts[side]));
    fs.writeFileSync(join(folder, "context.json"), JSON.stringify(context));
    options.progress?.(`Asking the resolver about ${shown}`);
    const env = { ...userEnvironment(), PATCHQ_CONTEXT: join(folder, "context.json") };
    const result = await runUserCommand(line, { cwd: project.root, env, output: descriptors, seconds });
    if (result.isLate) return noAnswer(`it was stopped after ${seconds} s`);
    if (EXITS_NOT_RUN.includes(result.exitCode ?? 0))
      throw new PatchqError(
        "usage",
        `the resolver could not be run: ${fs.readFileSync(outputs[1], "utf8").trim().slice(-200)}`,
      );
    if (result.exitCode !== 0) return undefined;
    const merged = readLimited(files.A, LIMITS.fileBytes, shown);
    if (merged === undefined) return noAnswer("it deleted the file %A");
    const fault = faultOf(merged, texts, fs.statSync(outputs[0]).size);
    return fault ? noAnswer(fault) : merged;
  } finally {
    for (const descriptor of descriptors) fs.closeSync(descriptor);
    options.progress?.();
    // On Windows, a child that still runs keeps its output files from being deleted.
    ifPossible(() => remove(folder));
  }
}

/** Why a text is no merge, although the program reported success. */
function faultOf(merged: Bytes, { O, A, B }: Record<"O" | "A" | "B", Bytes>, bytesPrinted: number): string | undefined {
  if (merged === "" && A !== "" && B !== "") return "it emptied the file %A";
  if (merged.includes("\0") && !A.includes("\0") && !B.includes("\0")) return "it wrote binary data";
  // The audit would not count these lines, since neither side changed them.
  const [inPatch, inMerged] = [new Set(splitLines(B)), new Set(splitLines(merged))];
  const common = splitLines(A).filter((line) => inPatch.has(line));
  if (2 * common.filter((line) => inMerged.has(line)).length < common.length)
    return "it cut off or changed most of the lines that the two sides have in common";
  // That would leave out every hunk of the file, also those with no conflict.
  if (merged === A)
    return bytesPrinted > 0 && 2 * bytesPrinted >= A.length
      ? "it seems to have printed its result, which must go into the file %A"
      : "it left the file %A as it was, with nothing of the patch";
  // A file may have such lines of its own, as in a test of a merge tool.
  const markers = (text: Bytes): number => text.match(MARKER)?.length ?? 0;
  const most = Math.max(markers(A), markers(B), markers(A) + markers(B) - markers(O));
  return markers(merged) > most ? "it left conflict markers" : undefined;
}
