import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { scratch } from "../support/git.js";

const ROOT = join(import.meta.dirname, "../..");

/** A folder with the built package in its node_modules, holding only what `npm pack` takes. */
export function installPacked(): string {
  const [staged, user] = [scratch(), scratch()];
  // Without its scripts, because `prepare` would build again under the other tests.
  const { scripts: _, ...rest } = JSON.parse(fs.readFileSync(join(ROOT, "package.json"), "utf8"));
  fs.writeFileSync(join(staged, "package.json"), JSON.stringify(rest));
  fs.cpSync(join(ROOT, "dist"), join(staged, "dist"), { recursive: true });
  execFileSync(process.execPath, ["src/tooling/bundle-types.mjs", join(staged, "dist/types")], { cwd: ROOT });
  const listing = execFileSync("npm", ["pack", "--dry-run", "--json", "--offline"], { cwd: staged, encoding: "utf8" });
  for (const { path } of JSON.parse(listing)[0].files)
    fs.cpSync(join(staged, path), join(user, "node_modules/patchq", path));
  return user;
}
