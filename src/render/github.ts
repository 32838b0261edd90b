import { printable } from "../base/text.js";
import { plain } from "../report/document.js";
import { findings } from "../report/findings.js";
import { nextLines } from "../report/phrases.js";
import type { Report } from "../report/schema.js";
import { annotations } from "./annotations.js";
import { overview } from "./overview.js";
import { inert } from "./terminal.js";

/** GitHub Actions workflow commands: a notice with each tree's answer, then one annotation a finding. */
export function renderGithub(report: Report, pathPrefix?: string): string {
  const notices = report.trees.map((tree) => {
    const { headline, facts } = overview(report.command, tree, findings(tree));
    const lines = [...[headline, ...facts].map(plain), ...nextLines(tree)];
    return command("notice", { title: `patchq ${report.command}` }, lines);
  });
  const marks = annotations(report, pathPrefix).map(({ level, file, line, title, message }) =>
    command(level, file ? { file, line: `${line}`, title } : { title }, message),
  );
  return [...notices, ...marks].join("");
}

function command(name: string, properties: Record<string, string>, lines: string[]): string {
  const escaped = (text: string): string => inert(printable(text)).replaceAll("%", "%25");
  const list = Object.entries(properties).map(
    ([key, value]) => `${key}=${escaped(value).replaceAll(":", "%3A").replaceAll(",", "%2C")}`,
  );
  return `::${name} ${list.join(",")}::${lines.map(escaped).join("%0A")}\n`;
}
