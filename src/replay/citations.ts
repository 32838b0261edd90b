import type { Bytes } from "../base/bytes.js";
import type { UpstreamCommit } from "../objects/model.js";

const COMMIT_ID = /\b[0-9a-f]{7,40}\b/g;
const PULL_REQUEST =
  /(?:\/(?:pulls?|pull-requests|merge_requests)\/|\(#(?=\d+\))|\b(?:PR|MR|(?:pull|merge)[ -]request):? ?(?:[\w./-]{0,200}[#!])?)(\d+)\b/gi;
/** A project that applies pull requests by hand closes them in this way. */
const CLOSED = /^closes:? #(\d+)\b/gim;
/** A commit or a pull request that a message blames is the bug, not the fix. */
const BLAME = /^\s*fixes:|\b(revert|introduc|caus|regress|brok)/i;

/** What a patch's header may give as its origin: commit ids, and pull requests as `#123`. */
export function citationsIn(header: Bytes): string[] {
  const text = withoutBlame(header);
  return [...new Set([...(text.match(COMMIT_ID) ?? []), ...numbers(text, PULL_REQUEST)])];
}

/** Whether a commit is one of those cited, or came from a cited pull request. */
export function isCited(commit: UpstreamCommit, citations: readonly string[]): boolean {
  if (citations.some((id) => commit.id.startsWith(id))) return true;
  if (!citations.some((citation) => citation.startsWith("#"))) return false;
  const message = [commit.subject, withoutBlame(commit.body), commit.mergeMessage ?? ""].join("\n");
  return [...numbers(message, PULL_REQUEST), ...numbers(message, CLOSED)].some((number) => citations.includes(number));
}

/** A subject without its case, leading `[tags]`, final stop, and the `(#123)` that a squash-merge adds. */
export function plainSubject(subject: string): string {
  const words = subject
    .replace(/^(\s*\[[^\]]*\])+/, "")
    .trim()
    .split(/\s+/);
  while (/^\([#!]\d+\)\.?$/.test(words.at(-1) ?? "")) words.pop();
  return words.join(" ").replace(/\.$/, "").toLowerCase();
}

function withoutBlame(message: string): string {
  return message
    .split("\n")
    .filter((line) => !BLAME.test(line))
    .join("\n");
}

function numbers(text: string, pattern: RegExp): string[] {
  return Array.from(text.matchAll(pattern), (match) => `#${match[1]}`);
}
