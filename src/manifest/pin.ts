import { posix } from "node:path";
import * as z from "zod/mini";
import { type Bytes, fromText } from "../base/bytes.js";
import { redact, shellWord } from "../base/text.js";
import type { PinFields } from "./upstream-schema.js";
import { pinShape } from "./upstream-schema.js";
import { tidyPath } from "./values.js";
import { YamlFile } from "./yaml-file.js";
import { yamlScalar } from "./yaml-scalar.js";

/** One state of upstream: a commit of a repository, or an archive. */
export interface Pin {
  kind: "git" | "archive";
  /** The repository or archive, as the manifest writes it. */
  source: string;
  /** The commit id, or the archive's sha256. */
  id: string;
  ref?: string;
  subdir?: string;
}

/** The manifest keys that hold a pin's id and its name, for each kind of upstream. */
export const PIN_KEYS = {
  git: { id: "commit", name: "ref" },
  archive: { id: "sha256", name: "archive" },
} as const satisfies Record<Pin["kind"], Record<string, keyof PinFields>>;

export function samePlace(a: Pin, b: Pin): boolean {
  return a.id === b.id && a.subdir === b.subdir;
}

/** The name that people know a pin by, if it has one. */
export function pinName(pin: Pin): string | undefined {
  return pin.kind === "archive" ? posix.basename(redact(pin.source)) : pin.ref;
}

export function pinOf(fields: PinFields, yaml: YamlFile, at: string[]): Pin {
  const { repo, commit, ref, archive, sha256 } = fields;
  const subdir = fields.subdir && tidyPath(fields.subdir);
  if (archive !== undefined) {
    const stray = (["repo", "commit", "ref"] as const).find((key) => fields[key] !== undefined);
    if (stray) throw yaml.error([...at, stray], `\`${stray}\` does not go with \`archive\``);
    if (!sha256) throw yaml.error([...at, "archive"], "`sha256` is missing", "sha256sum prints it");
    return { kind: "archive", source: archive, id: sha256.toLowerCase(), subdir };
  }
  if (sha256) throw yaml.error([...at, "sha256"], "`sha256` goes with `archive`");
  if (!repo) throw yaml.error(at, "`repo` is missing");
  if (!commit) {
    const wanted = ref ? [ref, `${ref}^{}`] : ["HEAD"];
    const hint = `it is the last id that this prints: git ls-remote ${[redact(repo), ...wanted].map(shellWord).join(" ")}`;
    throw yaml.error(at, "`commit` is missing", hint);
  }
  return { kind: "git", source: repo, id: commit.toLowerCase(), ref, subdir };
}

export function pinFields({ kind, source, id, ref, subdir }: Pin): PinFields {
  return kind === "git" ? { repo: source, commit: id, ref, subdir } : { archive: source, sha256: id, subdir };
}

/** Reads `.base`. Keys that a later release may add are ignored. */
export function parseBase(source: Bytes, file: string): Pin {
  const yaml = new YamlFile(source, file);
  const fields = yaml.check(yaml.value(), z.object(pinShape, "must name a repo and commit"), () => []);
  return pinOf(fields, yaml, []);
}

export function writeBase(pin: Pin): Bytes {
  const fields = Object.entries(pinFields(withoutSecrets(pin)));
  const lines = fields.flatMap(([key, value]) => (value === undefined ? [] : `${key}: ${yamlScalar(value)}\n`));
  return fromText(`# What these patches were written on. patchq keeps this file; commit it.\n${lines.join("")}`);
}

/** A pin as it may be recorded anywhere but in the manifest. */
export function withoutSecrets(pin: Pin): Pin {
  return { ...pin, source: pin.source.replace(/^(https?:\/\/)[^/]*@/, "$1") };
}

/** The id decides what is built. If only the id or only the name was edited, the manifest's name is another version's. */
export function withTrueName(pin: Pin, earlier: Pin | undefined): Pin {
  if (earlier?.kind !== pin.kind) return pin;
  const [isSameId, isSameName] = [earlier.id === pin.id, pinName(earlier) === pinName(pin)];
  if (isSameId === isSameName) return pin;
  if (pin.kind === "archive") return isSameId ? { ...pin, source: earlier.source } : pin;
  return { ...pin, ref: isSameId ? pin.ref && earlier.ref : undefined };
}
