import { resolve } from "node:path";
import { toBuffer } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { LIMITS } from "../base/limits.js";
import type { Report } from "../report/schema.js";
import { mergeReports } from "../report/shards.js";
import { readLimited } from "../system/files.js";
import type { Call } from "./call.js";

/** For `--merge`. */
export function mergeReportFiles({ command, words, options }: Call): Report {
  if (words.length === 0)
    throw new PatchqError("usage", "--merge needs the reports' files", {
      hint: `as in: patchq ${command.name} --merge shard-*.json`,
    });
  return mergeReports(
    command.name,
    words.map((file) => ({ file, value: readReport(options.cwd, file, "report", command.name) })),
  );
}

/** The JSON in a file. `role` is what messages call it. */
export function readReport(cwd: string, file: string, role: string, command = "drift"): unknown {
  const bytes = readLimited(resolve(cwd, file), LIMITS.baselineBytes, file);
  if (bytes === undefined)
    throw new PatchqError("usage", `the ${role} ${file} does not exist`, {
      hint: `make one with: patchq ${command} --json`,
    });
  try {
    return JSON.parse(new TextDecoder().decode(toBuffer(bytes)));
  } catch (thrown) {
    throw new PatchqError("usage", `the ${role} is not JSON in UTF-8: ${(thrown as Error).message}`, { file });
  }
}
