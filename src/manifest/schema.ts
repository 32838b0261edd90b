import * as z from "zod/mini";
import { ACCEPT_NAMES } from "../replay/accept.js";
import { upstreamSchema } from "./upstream-schema.js";
import { about, commit, globs, innerPath, number, repo, text, without } from "./values.js";

const fromSchema = z.strictObject({ repo, commit, path: innerPath }, "must hold `repo`, `commit` and `path`");

const variantName = without((value) =>
  /^\w[\w.+-]*$/.test(value) ? undefined : `${value} is no variant's name: use letters, digits and _ . + -`,
);

const headerName = without((value) =>
  /^[A-Za-z][A-Za-z0-9-]*$/.test(value) ? undefined : `${value} is no header's name: use letters, digits and -`,
);

/** A field of a CPE 2.3 name, after the first, which gives the kind of product. */
const CPE_FIELD = /:(?:[*-]|[?*]*(?:[\w.-]|\\[^\w\s.-]|\{version\})+[?*]*)/.source;
const CPE = new RegExp(`^cpe:2\\.3:[aho](?:${CPE_FIELD}){2,10}$`);
const cpe = without((value) =>
  CPE.test(value) ? undefined : `${value} is no CPE 2.3 name such as cpe:2.3:a:VENDOR:PRODUCT`,
);

const PLACEHOLDERS = ["commit", "ref", "version", "archive", "sha256", "sha512", "integrity", "patch"] as const;
export const PLACEHOLDER = new RegExp(`(?<!\\$)\\{(${PLACEHOLDERS.join("|")})\\}`, "g");

const referenceText = z.string("must be text").check(
  z.refine(
    (value) => value.search(PLACEHOLDER) >= 0,
    `must hold one of ${PLACEHOLDERS.map((name) => `{${name}}`).join(" ")}`,
  ),
  z.refine((value) => !value.includes("{patch}") || !value.trimEnd().includes("\n"), "with {patch} must be one line"),
);

const referenceSchema = z.strictObject(
  {
    file: about("Relative to the project's root", innerPath),
    text: about("The text in that file, with placeholders for the pin's values or for a patch's name", referenceText),
    count: z.optional(
      about(
        "How many places have the text, if several are this tree's",
        number(99).check(z.gte(1, "must be 1 or more")),
      ),
    ),
  },
  "must hold `file` and `text`",
);

export const entrySchema = z.strictObject(
  {
    file: about("Relative to the patch folder", innerPath),
    strip: z.optional(about("Leading folders to take off the patch's paths; 1 by default", number(99))),
    from: z.optional(about("Read the patch from another repository until patchq rewrites it", fromSchema)),
    when: z.optional(
      about(
        "Apply the patch only with one of these variants",
        z.array(variantName, "must be a name or a list").check(z.minLength(1, "must name a variant")),
      ),
    ),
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
    keep: z.optional(about("In files mode, the host's own files in the tree", globs)),
    fuzz: z.optional(about("Context lines that may be ignored at each end of a hunk", number(2))),
    whitespace: z.optional(
      about("With `ignore`, context may differ in white space", z.enum(["exact", "ignore"], "must be exact or ignore")),
    ),
    series: z.optional(
      about("A file that lists the queue, relative to the project's root; instead of `patches`", innerPath),
    ),
    ignore: z.optional(
      about("Patch files in the folder that are not this queue's, and build files that `check` does not read", globs),
    ),
    references: z.optional(
      about("Other files that name the pin or the queue", z.array(referenceSchema, "must be a list")),
    ),
    accept: z.optional(
      about(
        "The proposals that a bump takes without asking: `safe`, or their methods",
        z.array(z.enum(ACCEPT_NAMES, `must be one of ${ACCEPT_NAMES.join(", ")}`), "must be a name or a list"),
      ),
    ),
    require: z.optional(about("Headers that `check` demands of each patch", z.array(headerName, "must be a list"))),
    license: z.optional(about("Upstream's licence as an SPDX expression, for `sbom`", text)),
    cpe: z.optional(about("Upstream's CPE 2.3 name, for `sbom`. The version is the pin's unless it is given.", cpe)),
    verify: z.optional(about("A shell command, run in the tree when --verify is given", z.string("must be a command"))),
    patches: z.optional(about("The queue, in order", z.array(entrySchema, "must be a list"))),
  },
  "must be a YAML mapping with `upstream` and `patches`",
);

const { version, tree, fuzz, whitespace, ignore, references, require, license, verify } = manifestSchema.shape;

/** A manifest that leaves the pin and the list to a recipe. */
export const recipeManifestSchema = z.strictObject(
  {
    recipe: about(
      "The build's own file that names the source and its patches, relative to the project's root",
      innerPath,
    ),
    upstream: z.optional(z.pick(upstreamSchema, { repo: true, track: true, skip: true })),
    ...{ version, tree, fuzz, whitespace, ignore, references, require, license, verify },
    cpe: manifestSchema.shape.cpe,
  },
  "must be a YAML mapping with `recipe`",
);

export type PatchEntry = z.infer<typeof entrySchema>;

export type Reference = z.infer<typeof referenceSchema>;

/** What a manifest may look like as typed, for editors: a patch may be a bare name, and a list of one needs no brackets. */
export function typedManifestSchema(): z.ZodMiniType {
  return z.union([asTyped(manifestSchema), asTyped(recipeManifestSchema)]);
}

function asTyped(schema: z.core.$ZodType): z.ZodMiniType {
  const like = (typed: z.ZodMiniType): z.ZodMiniType =>
    typed.register(z.globalRegistry, z.globalRegistry.get(schema) ?? {});
  if (schema instanceof z.ZodMiniOptional) return z.optional(asTyped(schema.def.innerType));
  if (schema instanceof z.ZodMiniObject)
    return like(
      z.strictObject(Object.fromEntries(Object.entries(schema.shape).map(([key, field]) => [key, asTyped(field)]))),
    );
  if (!(schema instanceof z.ZodMiniArray)) return schema as z.ZodMiniType;
  const element = asTyped(schema.def.element);
  if (schema.def.element === entrySchema) return like(z.nullable(z.array(z.union([innerPath, element]))));
  return like(element instanceof z.ZodMiniObject ? z.array(element) : z.union([element, z.array(element)]));
}
