import { needsPerson } from "../../base/status.js";
import type { Problem } from "../../report/schema.js";
import type { Trial, TrialOptions } from "./trials.js";
import { Trials } from "./trials.js";

export interface PatchNeed {
  file: string;
  /** Null where `verify` could not tell. */
  needed: boolean | null;
  reason: string;
  log?: string;
}

export interface Needs {
  version: 1;
  command: "needed";
  trees: {
    name: string;
    /** `failed`: a patch is not needed, or `verify` fails whatever is left out. */
    outcome: "judged" | "failed";
    patches: PatchNeed[];
    warnings: Problem[];
  }[];
}

/** Runs the manifest's `verify` without each patch in turn. A patch without which it passes may be obsolete. */
export function needed(options: TrialOptions = {}): Promise<Needs> {
  return Trials.run(options, async (trials) => {
    const { upstream, name, warnings, manifest } = trials.session;
    const target = await upstream.target(
      options.to === undefined ? manifest.pin : await upstream.source.resolve(options.to, options.cwd),
    );
    const results = await trials.replay(target);
    // Patches that conflict cannot be tried in, only out: all of them at once.
    const open = results.flatMap(({ applied, status }) => (needsPerson(status) ? [applied.file] : []));
    const rest = trials.todo.filter(({ file }) => !open.includes(file));
    const subject = open.length > 0 ? `without ${open.join(", ")}` : "the whole queue";
    // Only a folder that is kept has output from before, which could make a patch that conflicts look unneeded.
    const whole = await trials[open.length > 0 && options.into !== undefined ? "tryClean" : "try"](
      subject,
      target,
      open.length > 0 ? await trials.replay(target, rest) : results,
      rest.length,
    );
    // A failure speaks for the one patch that was left out only if `verify` can pass at all.
    const isTelling =
      whole.result === "good" ||
      (open.length === 1 &&
        (whole.result === "skipped" ||
          (await trials.try("the whole queue at the pin", trials.base, await trials.replay(trials.base), 0)).result !==
            "bad"));
    const patches: PatchNeed[] = [];
    for (const [
      index,
      {
        applied: { file },
        dropped,
        status,
      },
    ] of results.entries()) {
      const known = (need: boolean | null, reason: string, log?: string): number =>
        patches.push({ file, needed: need, reason, log });
      if (dropped && status === "upstreamed") known(false, "upstream has it");
      else if (open.includes(file) && isTelling) patches.push(needFrom(file, whole));
      else if (open.includes(file) && open.length === 1)
        known(null, "verify fails with it too, at the pin", trials.done.at(-1)?.log);
      else if (whole.result !== "good")
        known(
          null,
          `verify ${whole.reason ? "cannot be run" : "fails"} ${open.length > 0 ? subject : `with ${subject}`}`,
          whole.log,
        );
      else {
        const without = await trials.replay(
          target,
          rest.filter((entry) => entry.file !== file),
        );
        const user = without.find((result) => needsPerson(result.status));
        if (user) known(true, `${user.applied.file} builds on it`);
        else
          patches.push(
            needFrom(file, await trials.tryClean(`without ${file}`, target, without, results.length - index - 1)),
          );
      }
    }
    const isFinding = whole.result === "bad" || patches.some((patch) => patch.needed === false);
    return {
      version: 1,
      command: "needed",
      trees: [{ name, outcome: isFinding ? "failed" : "judged", patches, warnings }],
    };
  });
}

function needFrom(file: string, { result, reason, log }: Trial): PatchNeed {
  if (result === "skipped") return { file, needed: null, reason: reason ?? "", log };
  return { file, needed: result === "bad", reason: `verify ${result === "bad" ? "fails" : "passes"} without it`, log };
}
