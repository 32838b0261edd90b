import { posix } from "node:path";
import * as z from "zod/mini";
import { type Address, addressOf, withSecretsOf } from "../base/address.js";
import { type Bytes, fromText } from "../base/bytes.js";
import { algorithmOf, fromSri, toSri } from "../base/checksum.js";
import { required } from "../base/collections.js";
import { tidyPath } from "../base/paths.js";
import { redact, shellWord } from "../base/text.js";
import type { PinFields } from "./upstream-schema.js";
import { pinShape } from "./upstream-schema.js";
import { YamlFile } from "./yaml-file.js";
import { yamlScalar } from "./yaml-scalar.js";

/** One state of upstream: a commit of a repository, an archive, or a version of a package. */
export interface Pin {
  kind: "git" | "archive" | "package";
  /** The repository, archive or package. */
  source: Address;
  /** `source` as a person wrote it, if that has secrets. Only requests and the manifest get it, through `revealed`. */
  written?: string;
  /** The commit id, or the archive's checksum in hex. */
  id: string;
  ref?: string;
  /** A package's version, or what stands for `{version}` in an archive's address. */
  version?: string;
  /** The manifest writes the checksum as `integrity`. */
  isSri?: boolean;
  /** The top folder of an archive that has stray files beside it, or `WHOLE_ARCHIVE`. */
  top?: string;
  subdir?: string;
}

export const VERSION_PLACEHOLDER = "{version}";
export const WHOLE_ARCHIVE = ".";
const CHECKSUM_KEYS = ["sha256", "sha512", "integrity"] as const;

/** The manifest keys that hold a pin's id and its name. */
export function pinKeys({ kind, id, version, isSri }: Pin): Record<"id" | "name", keyof PinFields> {
  if (kind === "git") return { id: "commit", name: "ref" };
  return {
    id: isSri ? "integrity" : algorithmOf(id) === "sha512" ? "sha512" : "sha256",
    name: version ? "version" : "archive",
  };
}

export function samePlace(a: Pin, b: Pin): boolean {
  return a.id === b.id && a.subdir === b.subdir && topFolder(a) === topFolder(b);
}

/** The folder of a pin's commit from which `subdir` and `also` start. "" is the root. */
export function topFolder({ top }: Pin): Bytes {
  return top === undefined || top === WHOLE_ARCHIVE ? "" : fromText(top);
}

/** The name that people know a pin by, if it has one. */
export function pinName(pin: Pin): string | undefined {
  return pin.kind === "git" ? pin.ref : (pin.version ?? fileName(pin));
}

/** An archive keeps its name when it moves to another server, and when its version is replaced by `{version}`. */
export function sameName(a: Pin, b: Pin): boolean {
  if (a.kind === "git" || b.kind === "git") return pinName(a) === pinName(b);
  if (a.kind === "package") return a.source === b.source && a.version === b.version;
  return fileName(a) === fileName(b) && (!a.version || !b.version || a.version === b.version);
}

/** The pin's source with its version filled in. */
export function filledSource({ source, version }: { source: string; version?: string }): string {
  return version ? source.replaceAll(VERSION_PLACEHOLDER, version) : source;
}

function fileName(pin: Pin): string {
  return posix.basename(redact(filledSource(pin)));
}

export function pinOf(fields: PinFields, yaml: YamlFile, at: string[]): Pin {
  const { repo, commit, ref, archive, version, top } = fields;
  const subdir = fields.subdir && tidyPath(fields.subdir);
  const refuse = (keys: readonly (keyof PinFields)[], reason: string): void => {
    const stray = keys.find((key) => fields[key] !== undefined);
    if (stray) throw yaml.error([...at, stray], `\`${stray}\` ${reason}`);
  };
  const source = archive ?? fields.package;
  if (source === undefined) {
    refuse([...CHECKSUM_KEYS, "version", "top"], "goes with `archive` or `package`");
    if (!repo) throw yaml.error(at, "`repo` is missing");
    if (commit) return { kind: "git", ...sourceOf(repo), id: commit.toLowerCase(), ref, subdir };
    const wanted = ref ? [ref, `${ref}^{}`] : ["HEAD"];
    const hint = `it is the last id that this prints: git ls-remote ${[addressOf(repo), ...wanted].map(shellWord).join(" ")}`;
    throw yaml.error(at, "`commit` is missing", hint);
  }

  const kind = archive === undefined ? "package" : "archive";
  refuse(archive === undefined ? ["commit", "ref"] : ["commit", "ref", "package"], `does not go with \`${kind}\``);
  if (archive && !archive.includes(VERSION_PLACEHOLDER)) refuse(["version"], "needs {version} in `archive`");
  else if (!version) throw yaml.error([...at, kind], "`version` is missing");
  const unknown = version && /\{(?!version\})[^{}]*\}/.exec(source)?.[0];
  if (unknown) throw yaml.error([...at, kind], `${unknown} is no placeholder; \`archive\` has only {version}`);

  const [key, ...others] = CHECKSUM_KEYS.filter((name) => fields[name] !== undefined);
  if (!key)
    throw archive
      ? yaml.error([...at, kind], "`sha256` is missing", "sha256sum prints it")
      : yaml.error([...at, kind], "`integrity` or `sha256` is missing", "patchq init writes it from the registry");
  refuse(others, `does not go with \`${key}\`; keep one checksum`);
  const isSri = key === "integrity" || undefined;
  const checksum = required(fields[key]);
  return {
    kind,
    ...sourceOf(source),
    id: isSri ? required(fromSri(checksum)) : checksum.toLowerCase(),
    version,
    isSri,
    top,
    subdir,
  };
}

/** The keys that hold a pin. For a manifest, give the `revealed` address as `source`. */
export function pinFields(pin: Pin, source: string = pin.source): PinFields {
  const { kind, id, ref, version, isSri, top, subdir } = pin;
  if (kind === "git") return { repo: source, commit: id, ref, subdir };
  return { [kind]: source, version, [pinKeys(pin).id]: isSri ? toSri(id) : id, top, subdir };
}

/** Reads `.base`. Keys that a later release may add are ignored. */
export function parseBase(source: Bytes, file: string): Pin {
  const yaml = new YamlFile(source, file);
  const fields = yaml.check(yaml.value(), z.object(pinShape, "must name a repo and commit"), () => []);
  return pinOf(fields, yaml, []);
}

export function writeBase(pin: Pin): Bytes {
  const fields = Object.entries(pinFields(pin));
  const lines = fields.flatMap(([key, value]) => (value === undefined ? [] : `${key}: ${yamlScalar(value)}\n`));
  return fromText(`# What these patches were written on. patchq keeps this file; commit it.\n${lines.join("")}`);
}

/** The fields of a pin that hold an address which a person wrote. */
export function sourceOf(written: string): Pick<Pin, "source" | "written"> {
  const source = addressOf(written);
  return { source, written: source === written ? undefined : written };
}

/** A pin's address with its secrets. A pin that was stored has none, and gets those of the manifest's. */
export function revealed(pin: Pin, manifests: Pin = pin): string {
  const own = pin.written !== undefined && addressOf(pin.written) === pin.source ? pin.written : undefined;
  return own ?? withSecretsOf(pin.source, manifests.written ?? manifests.source);
}

/** A pin for a pause's plan. It keeps only secrets that the manifest lacks, and gets when the operation ends. */
export function withoutSecretsOf(pin: Pin, manifests: Pin): Pin {
  const bare = { ...pin, written: undefined };
  return revealed(bare, manifests) === revealed(pin, manifests) ? bare : pin;
}

/** The id decides what is built. If only the id or only the name was edited, the manifest's name is another version's. */
export function withTrueName(pin: Pin, earlier: Pin | undefined): Pin {
  if (earlier?.kind !== pin.kind) return pin;
  const isSameId = earlier.id === pin.id;
  if (isSameId === sameName(earlier, pin)) return pin;
  if (pin.kind !== "git")
    return isSameId ? { ...pin, ...sourceOf(revealed(earlier, pin)), version: earlier.version } : pin;
  return { ...pin, ref: isSameId ? pin.ref && earlier.ref : undefined };
}
