import { escaped } from "./markup.js";
import type { Report } from "./schema.js";
import { renderText } from "./text.js";

export function renderHtml(report: Report, version = ""): string {
  const body = renderText(report).split("\n").map(escaped).join("\n");
  return `<!doctype html>\n<meta charset="utf-8">\n<title>patchq ${escaped(version)}</title>\n<pre>${body}</pre>\n`;
}
