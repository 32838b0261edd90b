// The `Sweep: OLD -> NEW in GLOB, GLOB` lines of a patch's message.
import { type Bytes, fromText, toText, withoutSpace } from "../base/bytes.js";
import { memoize } from "../base/collections.js";
import { pathMatcher } from "../base/globs.js";
import type { Description } from "../patch/model.js";
import type { DeclaredSweep, Sweep } from "./model.js";
import { hasWord } from "./tokens.js";

/** After a comma, the scope may go on in an indented line. */
const HEADER = /^(?:# ?)?Sweep:(?:.*,[ \t]*\r?\n(?=[ \t]+\S))*.*/gim;
const LONGEST_SIDE = 500;
const SIDE = `(\`[^\`]{0,${LONGEST_SIDE}}\`|(?:(?! (?:->|→|in)(?: |$))[^\`]){1,${LONGEST_SIDE}})`;
const VALUE = new RegExp(`^${SIDE} (?:->|→) (?!in )${SIDE}(?: in (.+))?$`);
/** A comma inside braces belongs to the glob. */
const GLOB = /(?:\{[^{}]*\}|[^,])+/g;

/** The sweeps that a patch declares, in the order in which they are made. */
export const declaredSweeps = memoize((description: Description): DeclaredSweep[] =>
  sweepHeaders(description).flatMap((header) => readSweep(header) ?? []),
);

/** Each header of a message, whether or not it can be read. */
export function sweepHeaders({ subject, body }: Description): string[] {
  // A subject such as "sweep: fix the timer" names a part of upstream.
  return [...(subject.match(HEADER) ?? []).filter(readSweep), ...(body.match(HEADER) ?? [])];
}

/** Reads a header, with or without its name. */
export function readSweep(header: string): DeclaredSweep | undefined {
  const value = header.replace(/^(?:# ?)?Sweep:/i, "").replace(/\r?\n/g, "");
  const [, old, fresh, scope] = VALUE.exec(value.trim()) ?? [];
  if (old === undefined || fresh === undefined) return undefined;
  const [from, to] = [unquoted(old), unquoted(fresh)];
  const globs = scope?.match(GLOB)?.map((glob) => toText(unquoted(glob))) ?? [];
  const isChange = hasWord(from) && withoutSpace(from) !== withoutSpace(to);
  const hasScope = scope === undefined || globs.some(Boolean);
  return isChange && hasScope ? { from, to, globs: globs.filter(Boolean) } : undefined;
}

/** The header that declares a sweep, unless it would be read as something else. */
export function writeSweep({ from, to, globs }: DeclaredSweep): string | undefined {
  const side = (text: Bytes): string =>
    /^$|(?:^| )(?:->|→|in)(?: |$)/.test(toText(text)) ? `\`${toText(text)}\`` : toText(text);
  const header = `Sweep: ${side(from)} -> ${side(to)}${globs.length > 0 ? ` in ${globs.join(", ")}` : ""}`;
  const read = /[\r\n]/.test(header) ? undefined : readSweep(header);
  return read?.from === from && read.to === to && read.globs.join("\n") === globs.join("\n") ? header : undefined;
}

export function withSweepHeaders(description: Description, headers: readonly string[]): Description {
  const { body } = description;
  const endsInFields = /^[\w-]+: /.test(body.slice(body.lastIndexOf("\n") + 1));
  return { ...description, body: [body, headers.join("\n")].filter(Boolean).join(endsInFields ? "\n" : "\n\n") };
}

export function withoutSweepHeaders(description: Description, isMeant: (sweep: DeclaredSweep) => boolean): Description {
  return replaceSweepHeaders(description, (sweep) => (isMeant(sweep) ? "" : undefined));
}

/** `replacement` gives a sweep's new header, "" to remove it, or nothing to keep it. */
export function replaceSweepHeaders(
  description: Description,
  replacement: (sweep: DeclaredSweep) => string | undefined,
): Description {
  const replaced = (text: string): string =>
    text.replace(new RegExp(`${HEADER.source}\\n?`, HEADER.flags), (header) => {
      const sweep = readSweep(header);
      const next = sweep && replacement(sweep);
      return next === undefined ? header : next && `${next}\n`;
    });
  const { subject, body } = description;
  return { ...description, subject: replaced(subject).trimEnd(), body: replaced(body).trimEnd() };
}

/** The test of whether a path is in a sweep's scope. A glob that starts with `!` takes paths out. */
export const scopeOf = memoize(({ globs }: DeclaredSweep): ((path: Bytes) => boolean) => {
  const isIncluded = pathMatcher(includedBy(globs));
  const isExcluded = pathMatcher(globs.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1)));
  return (path) => isIncluded(path) && !isExcluded(path);
});

/** The globs that bring paths into a scope. "" is the whole tree. */
export function includedBy(globs: readonly string[]): string[] {
  const included = globs.filter((glob) => !glob.startsWith("!")).map((glob) => (glob === "." ? "" : glob));
  return included.length > 0 ? included : [""];
}

export function sameSweep(a: Sweep, b: Sweep): boolean {
  return withoutSpace(a.from) === withoutSpace(b.from) && withoutSpace(a.to) === withoutSpace(b.to);
}

function unquoted(text: string): Bytes {
  return fromText(text.trim().replace(/^`(.*)`$/, "$1"));
}
