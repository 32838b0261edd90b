import fs from "node:fs";
import { dirname } from "node:path";
import { Host } from "../git/host.js";
import { Project } from "../project/project.js";
import { render } from "../report/formats.js";
import type { Format } from "../report/names.js";
import type { Report } from "../report/schema.js";
import type { Call } from "./call.js";

/** The formats that most runs never need: to stdout if that is the format asked for, and to each `--output` file. */
export async function writeReports(
  call: Call,
  report: Report,
  format: Format,
  outputs: { format: Format; file: string }[],
  version: string,
): Promise<void> {
  const project = Project.find(call.options.cwd);
  const host = project && (await Host.find(project.root).catch(() => undefined));
  const options = { pathPrefix: host?.prefix.replace(/\/$/, ""), version, verbose: call.flags.verbose };
  if (format !== "json" && format !== "text") call.terminal.stdout.write(render(report, format, options));
  for (const output of outputs) {
    fs.mkdirSync(dirname(output.file), { recursive: true });
    // Not by renaming: the file may be a pipe, or a job summary that the runner holds open.
    fs.writeFileSync(output.file, render(report, output.format, options));
  }
}
