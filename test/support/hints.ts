import { execaSync } from "execa";
import type { Problem } from "../../src/report/schema.js";
import { shellCommand } from "../../src/system/programs.js";
import type { World } from "./world.js";

/** Runs the commands that the hints of these problems give. */
export function follow(w: World, problems: readonly Problem[] | undefined, code: string) {
  for (const { hint = "" } of problems?.filter((problem) => problem.code === code) ?? [])
    execaSync(...shellCommand(hint.slice(hint.indexOf(": ") + 2)), { cwd: w.root });
}
