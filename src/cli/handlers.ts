import { resolve as resolvePath } from "node:path";
import { type Bytes, fromBuffer, toBuffer, toText } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { formatSize, LIMITS } from "../base/limits.js";
import { apply } from "../commands/apply.js";
import { cache } from "../commands/cache.js";
import { check } from "../commands/check.js";
import { drift, type FailKind } from "../commands/drift.js";
import { drop } from "../commands/drop.js";
import { edit } from "../commands/edit.js";
import { exportQueue, regenerate } from "../commands/export/export.js";
import { list } from "../commands/list.js";
import { log } from "../commands/log.js";
import { move } from "../commands/move.js";
import { pick } from "../commands/pick.js";
import { rebase } from "../commands/rebase.js";
import { newPatch } from "../commands/refresh/new.js";
import { refresh } from "../commands/refresh/refresh.js";
import { rename } from "../commands/rename.js";
import { show } from "../commands/show.js";
import { split } from "../commands/split.js";
import { squash } from "../commands/squash.js";
import { status } from "../commands/status.js";
import { undo } from "../commands/undo.js";
import { which } from "../commands/which.js";
import { readLimited } from "../system/files.js";
import type { Call } from "./call.js";
import { completionScript } from "./completions.js";
import { guardOutputs } from "./output-guard.js";
import { resolveCommand, runPausable } from "./pausing.js";
import * as views from "./views.js";

const MANY = Number.POSITIVE_INFINITY;
const FAIL_KINDS: FailKind[] = ["conflict", "blocked", "proposed", "sweep", "behind"];

export async function handle(call: Call): Promise<number> {
  await guardOutputs(call.options.cwd, call.outputs());
  return required(HANDLERS[call.command.name])(call);
}

const HANDLERS: Record<string, (call: Call) => Promise<number>> = {
  async init(call) {
    const [name = "", source = ""] = call.operands(2).rest;
    return call.report(
      await (await import("../commands/init/init.js")).init({ ...call.flags, ...call.options, name, source }),
    );
  },
  apply: async (call) => call.report(await apply({ ...call.flags, ...call.options, names: call.words })),
  async status(call) {
    const result = await status({ ...call.options, names: call.words });
    call.print(result, () => views.statusLines(result, call.paint));
    call.warn(result.trees.flatMap((tree) => tree.warnings));
    return 0;
  },
  async list(call) {
    const result = await list({ ...call.options, names: call.words });
    return call.print(result, () => views.listLines(result, call.paint));
  },
  async show(call) {
    const {
      name,
      rest: [patch = ""],
    } = call.operands(1);
    const { source, ...summary } = await show({ ...call.options, name, patch });
    const { stdout } = call.terminal;
    if (call.isJson || call.flags.stat)
      return call.print({ version: 1, ...summary, text: toText(source) }, () => views.statLines(summary));
    // A pipe gets the bytes, so that it can apply them; a terminal gets text that cannot drive it.
    if (stdout.isTTY || call.color) return call.print(undefined, () => views.patchLines(source, call.paint));
    stdout.write(toBuffer(source));
    return 0;
  },
  async which(call) {
    const [path = ""] = call.operands(1).rest;
    const result = await which({ ...call.options, path });
    return call.print(result, () => views.whichLines(result, path, call.paint));
  },
  check: async (call) => call.report(await check({ ...call.options, names: call.words, jobs: call.number("jobs", 1) })),
  drift: async (call) =>
    call.report(
      await drift({
        ...call.flags,
        ...call.options,
        names: call.words,
        jobs: call.number("jobs", 1),
        failOn: failKinds(call),
        baseline: baseline(call),
      }),
    ),
  refresh: (call) => runPausable(call, [0], refresh),
  rebase: (call) => runPausable(call, [0], rebase),
  resolve: resolveCommand,
  new: (call) => runPausable(call, [1], (options, [patch = ""]) => newPatch({ ...options, patch })),
  edit: (call) => runPausable(call, [1], (options, [patch = ""]) => edit({ ...options, patch })),
  drop: (call) => runPausable(call, [1, MANY], (options, patches) => drop({ ...options, patches })),
  move: (call) => runPausable(call, [1], (options, [patch = ""]) => move({ ...options, patch })),
  rename: (call) => runPausable(call, [1, 2], (options, [patch = "", to]) => rename({ ...options, patch, to })),
  squash: (call) => runPausable(call, [1, MANY], (options, patches) => squash({ ...options, patches })),
  split: (call) =>
    runPausable(call, [2, MANY], (options, [patch = "", ...paths]) => split({ ...options, patch, paths })),
  pick: (call) => runPausable(call, [1, MANY], (options, commits) => pick({ ...options, commits })),
  import: (call) =>
    runPausable(call, [1], async (options, [source = ""]) => {
      const { importPatches } = await import("../commands/import/import.js");
      return importPatches({ ...options, source: source === "-" ? { bytes: await readStdin(call) } : source });
    }),
  async export(call) {
    const { name } = call.operands(0);
    const { inPlace, format, branch, force } = call.flags;
    const output = call.flags.output === "-" ? undefined : call.flags.output;
    if (inPlace && (format || output || branch))
      throw new PatchqError("usage", "--in-place rewrites the queue's own files, so it takes no --format or --output");
    if (inPlace) return call.report(await regenerate({ ...call.options, name, force }));
    const form = format ?? (branch ? "branch" : output ? "patches" : "mbox");
    if (call.isJson && !output && form !== "branch")
      throw new PatchqError("usage", "with --json, name a file for the export with --output");
    const { report, bytes } = await exportQueue({ ...call.options, name, form, output, branch, force });
    if (bytes === undefined) return call.report(report);
    call.warn(report.trees.flatMap((tree) => tree.warnings));
    if (call.terminal.stdout.isTTY) return call.print(undefined, () => views.patchLines(bytes, call.paint));
    call.terminal.stdout.write(toBuffer(bytes));
    return 0;
  },
  async undo(call) {
    call.operands(0);
    const result = await undo({ ...call.options, force: call.flags.force });
    call.print(result, () => views.undoLines(result.undone));
    call.warn(result.warnings);
    return 0;
  },
  async log(call) {
    call.operands(0);
    const result = await log(call.options);
    return call.print(result, () => views.logLines(result.operations, call.flags.verbose));
  },
  async cache(call) {
    const [verb = "show"] = call.operands(0, 1).rest;
    if (verb !== "show" && verb !== "prune")
      throw new PatchqError("usage", `the cache has no verb ${verb}`, { hint: "say show or prune" });
    const result = await cache({
      pruneDays: verb === "show" ? undefined : call.flags.all ? 0 : (call.number("days", 0) ?? 30),
    });
    return call.print(result, () => views.cacheLines(result));
  },
  async completions(call) {
    call.terminal.stdout.write(completionScript(call.operands(1).rest[0] ?? ""));
    return 0;
  },
};

function failKinds({ flags }: Call): FailKind[] | undefined {
  const words = (flags.failOn as string[] | undefined)?.flatMap((typed) => typed.split(",")).map((word) => word.trim());
  return words
    ?.filter((word) => word !== "none")
    .map((word) => {
      const kind = FAIL_KINDS.find((known) => known === word || `${known}s` === word);
      if (!kind)
        throw new PatchqError("usage", `--fail-on has no kind "${word}"`, {
          hint: `the kinds are ${FAIL_KINDS.join(", ")} and none`,
        });
      return kind;
    });
}

function baseline({ flags: { baseline: file }, options }: Call): unknown {
  if (file === undefined) return undefined;
  const bytes = readLimited(resolvePath(options.cwd, file), LIMITS.baselineBytes, file);
  if (bytes === undefined)
    throw new PatchqError("usage", `the baseline ${file} does not exist`, {
      hint: "make one with: patchq drift --json",
    });
  try {
    return JSON.parse(new TextDecoder().decode(toBuffer(bytes)));
  } catch (thrown) {
    throw new PatchqError("usage", `the baseline is not JSON in UTF-8: ${(thrown as Error).message}`, { file });
  }
}

async function readStdin({ terminal }: Call): Promise<Bytes> {
  let bytes = "";
  for await (const chunk of terminal.stdin) {
    bytes += fromBuffer(chunk);
    if (bytes.length > LIMITS.patchBytes)
      throw new PatchqError("too-large", `standard input is over ${formatSize(LIMITS.patchBytes)}`);
  }
  return bytes;
}
