// The kinds of value that a manifest's keys take.

import * as z from "zod/mini";
import { fromText } from "../base/bytes.js";
import { tidyPath } from "../base/paths.js";
import { urlFault } from "../cache/remote.js";
import { unsafeReason } from "../patch/path.js";

export const about = <T extends z.ZodMiniType>(description: string, schema: T): T =>
  schema.check(z.describe(description));

const FULL_ID = "must be a full commit id of 40 hex digits";
const SHA256_ID = "is a SHA-256 id, and patchq reads only SHA-1; vendor an archive of that commit with `archive`";

export const text = z
  .string("must be text")
  .check(z.regex(/^[^\p{Cc}\uFFFD]+$/u, "must be one line of UTF-8 text, and not empty"));
export const without = (fault: (value: string) => string | undefined): z.ZodMiniString<string> =>
  text.check(z.refine((value) => !fault(value), { error: (issue) => `is refused: ${fault(String(issue.input))}` }));

export const repo = without(urlFault);
export const commit = z.string(FULL_ID).check(
  z.regex(/^[0-9a-fA-F]{40}$/, {
    error: ({ input }) => (/^[0-9a-f]{64}$/i.test(String(input)) ? SHA256_ID : FULL_ID),
  }),
);
export const refName = without((value) =>
  /^-|[\s~^:\\]|\.\.|@\{/.test(value) ? "that is no name of a branch or tag" : undefined,
);
export const innerPath = without((value) => {
  const reason = value.includes("\\")
    ? "has a backslash; write / on every system"
    : unsafeReason(fromText(tidyPath(value)));
  return reason && `${value} ${reason}`;
});
const glob = without((value) => {
  if (value.startsWith("!"))
    return `${value} begins with !, and a glob cannot be negated; use both include and exclude`;
  if (/\\[\p{L}\p{N}]/u.test(value)) return `${value} has a backslash; write / on every system`;
  return /^[./]*$|(^|\/)\.\.(\/|$)/.test(value) ? `${value} names nothing inside the tree` : undefined;
});
export const number = (most: number): z.ZodMiniNumberFormat => {
  const error = `must be a whole number from 0 to ${most}`;
  return z.int(error).check(z.gte(0, error), z.lte(most, error));
};
export const globs = z.array(glob, "must be a list of globs");
