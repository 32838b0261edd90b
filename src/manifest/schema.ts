import * as z from "zod/mini";
import { fromText } from "../base/bytes.js";
import { urlFault } from "../git/remote.js";
import { unsafeReason } from "../patch/path.js";

const about = <T extends z.ZodMiniType>(description: string, schema: T): T => schema.check(z.describe(description));

const INCLUDE = "Vendor only the files that match";
const EXCLUDE = "Leave out the files that match";
const KEEP = "In files mode, the host's own files in the tree";
const FULL_ID = "must be a full commit id of 40 hex digits";

const text = z
  .string("must be text")
  .check(z.regex(/^[^\p{Cc}\uFFFD]+$/u, "must be one line of UTF-8 text, and not empty"));
const without = (fault: (value: string) => string | undefined): z.ZodMiniString<string> =>
  text.check(z.refine((value) => !fault(value), { error: (issue) => `is refused: ${fault(String(issue.input))}` }));

const repo = without(urlFault);
const commit = z.string(FULL_ID).check(z.regex(/^[0-9a-fA-F]{40}$/, FULL_ID));
const refName = without((value) =>
  /^-|[\s~^:\\]|\.\.|@\{/.test(value) ? "that is no name of a branch or tag" : undefined,
);
const innerPath = without((value) => {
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
const number = (most: number): z.ZodMiniNumberFormat => {
  const error = `must be a whole number from 0 to ${most}`;
  return z.int(error).check(z.gte(0, error), z.lte(most, error));
};
const globs = z.array(glob, "must be a list of globs");

export const pinShape = {
  repo: z.optional(about("Any git URL, or a path relative to the project's root", repo)),
  commit: z.optional(about("The pin", commit)),
  ref: z.optional(about("The tag that the pin stands for", refName)),
  archive: z.optional(about("A tar or zip file, by URL or by path relative to the root; instead of `repo`", text)),
  sha256: z.optional(
    about(
      "The archive's checksum",
      z.string("must be text").check(z.regex(/^[0-9a-fA-F]{64}$/, "must be 64 hex digits")),
    ),
  ),
  subdir: z.optional(about("Vendor only this folder; patch paths and filters are relative to it", innerPath)),
};

export const upstreamSchema = z.strictObject(
  {
    ...pinShape,
    track: z.optional(about("A branch, or a tag glob such as v*; by default upstream's HEAD", refName)),
    include: z.optional(about(INCLUDE, globs)),
    exclude: z.optional(about(EXCLUDE, globs)),
    submodules: z.optional(about("Fill in upstream's own submodules", z.boolean("must be true or false"))),
  },
  "must hold `repo` and `commit`, or `archive` and `sha256`",
);

export const fromSchema = z.strictObject({ repo, commit, path: innerPath }, "must hold `repo`, `commit` and `path`");

export const entrySchema = z.strictObject(
  {
    file: about("Relative to the patch folder", innerPath),
    strip: z.optional(about("Leading folders to take off the patch's paths; 1 by default", number(99))),
    from: z.optional(about("Read the patch from another repository until patchq rewrites it", fromSchema)),
  },
  "must be a file name, or hold `file`",
);

export const manifestSchema = z.strictObject(
  {
    version: z.optional(about("The manifest format", z.literal(1, "must be 1; a newer format needs a newer patchq"))),
    upstream: upstreamSchema,
    tree: z.optional(about("Where the tree goes; vendor/<name> by default", innerPath)),
    folder: z.optional(about("Where the patch files are; patches/<name> by default", innerPath)),
    mode: z.optional(z.enum(["checkout", "files", "submodule"], "must be checkout, files or submodule")),
    keep: z.optional(about(KEEP, globs)),
    fuzz: z.optional(about("Context lines that may be ignored at each end of a hunk", number(2))),
    verify: z.optional(about("A shell command, run in the tree when --verify is given", z.string("must be a command"))),
    patches: z.optional(about("The queue, in order", z.array(entrySchema, "must be a list"))),
  },
  "must be a YAML mapping with `upstream` and `patches`",
);

const typedGlobs = z.union([glob, globs]);

/** What a manifest may look like as typed, for editors: a patch may be a bare name, and one glob needs no list. */
export const typedManifestSchema = z.extend(manifestSchema, {
  upstream: z.extend(upstreamSchema, {
    include: z.optional(about(INCLUDE, typedGlobs)),
    exclude: z.optional(about(EXCLUDE, typedGlobs)),
  }),
  keep: z.optional(about(KEEP, typedGlobs)),
  patches: z.optional(about("The queue, in order", z.nullable(z.array(z.union([innerPath, entrySchema]))))),
});

export type PatchEntry = z.infer<typeof entrySchema>;
export type PinFields = Pick<z.infer<typeof upstreamSchema>, keyof typeof pinShape>;

/** Without the `./` and the closing slash that people type. */
export function tidyPath(path: string): string {
  return path.replace(/^(\.\/)+/, "").replace(/(?<!\/)\/+$/, "");
}
