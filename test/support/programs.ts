import { spawnSync } from "node:child_process";

/** Tests that drive another program are skipped where it is missing. `.ci/run` installs them all. */
export const lacks = (program: string) => spawnSync(program, ["--version"], { stdio: "ignore" }).error !== undefined;
