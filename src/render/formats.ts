import { renderJson } from "../report/json.js";
import type { Report } from "../report/schema.js";
import { renderGithub } from "./github.js";
import { renderGitlab } from "./gitlab.js";
import { renderHtml } from "./html.js";
import { renderJunit } from "./junit.js";
import { renderMarkdown } from "./markdown.js";
import type { Format } from "./names.js";
import { renderSarif } from "./sarif.js";
import { renderText, type TextOptions } from "./text.js";

export interface RenderOptions extends TextOptions {
  /** The project's root relative to the host repository's, for annotations. */
  pathPrefix?: string;
  /** The version of patchq. */
  version?: string;
}

/** A whole document, ending with a newline unless it is empty. */
export function render(report: Report, format: Format, options: RenderOptions = {}): string {
  switch (format) {
    case "text":
      return renderText(report, options);
    case "json":
      return renderJson(report);
    case "markdown":
      return renderMarkdown(report, options.verbose);
    case "github":
      return renderGithub(report, options.pathPrefix);
    case "sarif":
      return renderSarif(report, options.pathPrefix, options.version);
    case "gitlab":
      return renderGitlab(report, options.pathPrefix);
    case "junit":
      return renderJunit(report, options.pathPrefix);
    case "html":
      return renderHtml(report, options.version);
  }
}
