// `rebase --all` has nobody to tidy up after it, so each run finishes what an earlier one left.
import fs from "node:fs";
import { commitIfDue } from "../../commit/commit.js";
import type { Project } from "../../manifest/project.js";
import type { Problem } from "../../report/schema.js";
import { abort } from "../../sequencer/abort.js";
import { writing } from "../../session/access.js";
import type { Options } from "../../session/options.js";
import type { Session } from "../../session/session.js";
import { readPause } from "../../state/pause.js";
import { readPlan } from "../../state/plan.js";
import { remove, writeAtomic } from "../../system/files.js";
import { withProjectLock } from "../../transaction/lock.js";

const NOTE = "unattended";

/** Runs `work`, and notes meanwhile that any pause of the tree has no person behind it. */
export async function unattended<T>(
  project: Project,
  name: string,
  options: Options,
  work: () => Promise<T>,
): Promise<T> {
  const note = project.path(project.stateFile(name, NOTE));
  await withProjectLock(project, async () => writeAtomic(note, ""), options);
  const result = await work();
  remove(note);
  return result;
}

/** Gives up the pause of a run that was cut short, or makes its commit. `isCommitted` says that it did the second. */
export async function finishUnattended(
  project: Project,
  name: string,
  options: Options,
): Promise<{ isCommitted: boolean; warnings: Problem[] }> {
  const note = project.path(project.stateFile(name, NOTE));
  if (!fs.existsSync(note)) return { isCommitted: false, warnings: [] };
  const warnings = await writing(project, name, options, async (session) => {
    if (await isUntouchedPause(session)) {
      await abort(session);
      session.warn("recovered", `gave up the pause of an interrupted rebase of ${name}`);
    }
    return session.warnings;
  });
  const isCommitted = await commitIfDue(project, name, warnings);
  remove(note);
  return { isCommitted, warnings };
}

async function isUntouchedPause({ project, name, manifest, workingCopy }: Session): Promise<boolean> {
  const [pause, plan] = [readPause(project, name), readPlan(project, manifest)];
  if (!pause || plan?.command !== "rebase" || !plan.commit) return false;
  const isAnswered = plan.todo.some(({ action, resolution }) => action !== "pick" || resolution);
  return !isAnswered && (await workingCopy.editsFrom(pause.position.content)).length === 0;
}
