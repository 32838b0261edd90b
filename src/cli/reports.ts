import fs from "node:fs";
import { dirname } from "node:path";
import { Host } from "../host/host.js";
import { Project } from "../manifest/project.js";
import { render } from "../render/formats.js";
import type { Format } from "../render/names.js";
import type { Report } from "../report/schema.js";
import { ifExists } from "../system/files.js";
import { guardOutputs } from "./output-guard.js";
import { VERSION } from "./version.js";

interface Destinations {
  cwd: string;
  stdout: { write(text: string): unknown };
  verbose?: boolean;
  outputs: readonly { format: Format; file: string }[];
}

/** Writes each `--output` file, and prints the report if its format is neither text nor JSON. */
export async function writeReports(
  report: Report,
  format: Format,
  { cwd, stdout, verbose, outputs }: Destinations,
): Promise<void> {
  const project = Project.find(cwd) ?? Project.host(cwd);
  const host = project && (await Host.of(project).catch(() => undefined));
  const options = { pathPrefix: host?.prefix.replace(/\/$/, ""), version: VERSION, verbose };
  if (format !== "json" && format !== "text") stdout.write(render(report, format, options));
  // Checked again, because an error is reported here too, and the error may be that the output was refused.
  await guardOutputs(cwd, outputs);
  for (const output of outputs) writeOutput(output.file, render(report, output.format, options));
}

export function writeOutput(file: string, text: string): void {
  fs.mkdirSync(dirname(file), { recursive: true });
  // The other names of a hard-linked file could be anywhere, and must keep what they hold.
  const stat = ifExists(() => fs.statSync(file));
  if (stat?.isFile() && stat.nlink > 1) fs.unlinkSync(fs.realpathSync(file));
  // Not by renaming: the file may be a pipe, or a job summary that the runner holds open.
  fs.writeFileSync(file, text);
}
