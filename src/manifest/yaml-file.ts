import { closest, distance } from "fastest-levenshtein";
import { type Document, isMap, isNode, isScalar, isSeq, Lexer, LineCounter, parseDocument } from "yaml";
import type * as z from "zod/mini";
import { type Bytes, toText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { LIMITS } from "../base/limits.js";

type Path = readonly PropertyKey[];

/** A YAML file whose every scalar is text, so that `1.10` and `1234e56` stay what was typed. */
export class YamlFile {
  private readonly lines = new LineCounter();
  private readonly document: Document;

  constructor(
    source: Bytes,
    private readonly file: string,
  ) {
    refuseManyTokens(source, file);
    const text = toText(source);
    // The library's own check for repeated keys is quadratic; `value` makes it instead.
    this.document = parseDocument(text, {
      schema: "failsafe",
      lineCounter: this.lines,
      prettyErrors: false,
      uniqueKeys: false,
    });
    const isFaulty = this.document.errors.length > 0 || !isMap(this.document.contents);
    for (const [mark, cause] of isFaulty ? MISHAPS : []) {
      const at = text.search(mark);
      if (at >= 0)
        throw new PatchqError("manifest-invalid", cause, { file, line: text.slice(0, at).split("\n").length });
    }
    const [fault] = this.document.errors;
    if (fault) {
      const message =
        fault.code === "MULTIPLE_DOCS"
          ? "a second YAML document starts here; give each tree its own file"
          : fault.message;
      throw new PatchqError("manifest-invalid", message, { file, line: this.lines.linePos(fault.pos[0]).line });
    }
    // `!test/**` is a tag to YAML, which would otherwise read it as nothing at all.
    const tag = this.document.warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED");
    if (tag) {
      const line = this.lines.linePos(tag.pos[0]).line;
      throw new PatchqError(
        "manifest-invalid",
        "YAML reads a word that begins with ! as a tag, and none is known here",
        { file, line },
      );
    }
  }

  value(): unknown {
    try {
      this.refuseRepeatedKeys(this.document.contents);
      return this.document.toJS({ maxAliasCount: LIMITS.manifestAliases });
    } catch (thrown) {
      if (thrown instanceof PatchqError) throw thrown;
      const { message } = thrown as Error;
      if (!/excessive/i.test(message)) throw this.error([], `${message}; a glob that begins with * needs quotes`);
      throw new PatchqError("too-large", `YAML aliases expand more than ${LIMITS.manifestAliases} times`, {
        file: this.file,
      });
    }
  }

  /** Checks a value read from this file. `keysAt` gives the keys allowed at a path, to suggest the one that was meant. */
  check<T>(value: unknown, schema: z.ZodMiniType<T>, keysAt: (path: Path) => string[]): T {
    const result = schema.safeParse(value);
    if (result.success) return result.data;
    const { issues } = result.error;
    // A misspelt key also makes the right one missing, and the misspelling is the cause.
    const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0];
    if (issue?.code !== "unrecognized_keys") {
      const path = issue?.path ?? [];
      const name = path.length > 0 ? `\`${path.filter((key) => typeof key === "string").join(".")}\`` : "the file";
      const isMissing =
        path.length > 0 && !this.document.hasIn(path) && !isScalar(this.document.getIn(path.slice(0, -1), true));
      throw this.error(path, `${name} ${isMissing ? "is missing" : issue?.message}`);
    }
    const key = issue.keys[0] ?? "";
    throw this.error([...issue.path, key], `unknown key \`${key}\`; ${adviceOn(key, keysAt(issue.path), keysAt)}`);
  }

  error(path: Path, message: string, hint?: string): PatchqError {
    return new PatchqError("manifest-invalid", message, { file: this.file, line: this.lineOf(path), hint });
  }

  /** The line of a key or item, or of the nearest thing around it that exists. */
  lineOf(path: Path): number {
    let [node, offset]: [unknown, number] = [this.document.contents, 0];
    for (const step of path) {
      const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === step) : undefined;
      node = isSeq(node) ? node.items[Number(step)] : pair?.value;
      const place = pair?.key ?? node;
      if (isNode(place)) offset = place.range?.[0] ?? offset;
    }
    return this.lines.linePos(offset).line || 1;
  }

  private refuseRepeatedKeys(node: unknown): void {
    if (isSeq(node)) for (const item of node.items) this.refuseRepeatedKeys(item);
    if (!isMap(node)) return;
    const seen = new Set<unknown>();
    for (const { key, value } of node.items) {
      if (isScalar(key) && seen.has(key.value)) {
        const line = this.lines.linePos(key.range?.[0] ?? 0).line;
        throw new PatchqError("manifest-invalid", `\`${key.value}\` is given twice`, { file: this.file, line });
      }
      seen.add(isScalar(key) ? key.value : key);
      this.refuseRepeatedKeys(value);
    }
  }
}

/** Causes that the YAML parser's own message would not name. */
const MISHAPS: [RegExp, string][] = [
  [/\0/, "the file is UTF-16 or binary; save it as UTF-8"],
  [/^\s*$/, "the file is empty"],
  [/\r(?!\n)/, "the lines end in CR alone; save the file with LF or CRLF"],
  [/^<{7}( |$)/m, "a merge left conflict markers here"],
  [/^```/m, "this is a Markdown fence, and no part of the YAML; delete the line"],
  [/[\u00a0\u2000-\u200b\u3000]/, "this line holds a no-break or other special space; type plain spaces"],
];

function adviceOn(key: string, allowed: string[], keysAt: (path: Path) => string[]): string {
  if (/[\u00a0\u2000-\u200b\u3000]/.test(key)) return "it holds a no-break or other special space; type plain spaces";
  const meant = SYNONYMS[key.toLowerCase()] ?? key.toLowerCase();
  if (allowed.includes(meant)) return `did you mean \`${meant}\`?`;
  const [, home] = HOMES.find(([path]) => keysAt(path).includes(meant)) ?? [];
  if (home) return `${meant === key ? "it" : `\`${meant}\``} belongs ${home}`;
  const near = closest(meant, allowed);
  return distance(meant, near) <= Math.max(2, key.length / 3)
    ? `did you mean \`${near}\`?`
    : `the keys here are ${allowed.join(", ")}`;
}

const HOMES: [Path, string][] = [
  [[], "at the top level"],
  [["upstream"], "under `upstream`"],
  [["patches", 0], "in an entry of `patches`"],
];

/** Other tools' words for the same things. */
const SYNONYMS: Record<string, string | undefined> = Object.assign(Object.create(null), {
  url: "repo",
  repository: "repo",
  git: "repo",
  sha: "commit",
  rev: "commit",
  revision: "commit",
  pin: "commit",
  tag: "ref",
  branch: "track",
  series: "patches",
  queue: "patches",
  checksum: "sha256",
  directory: "tree",
  destination: "tree",
});

function refuseManyTokens(source: Bytes, file: string): void {
  // No character gives more than two tokens, so most files need no counting.
  if (source.length * 2 < LIMITS.manifestTokens) return;
  let count = 0;
  for (const _ of new Lexer().lex(source)) {
    if (++count <= LIMITS.manifestTokens) continue;
    throw new PatchqError("too-large", `the file has more than ${LIMITS.manifestTokens} YAML tokens`, { file });
  }
}
