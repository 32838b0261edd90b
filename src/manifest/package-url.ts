import type { PackageURL } from "packageurl-js";
import { PatchqError } from "../base/error.js";
import loadPackageUrl from "./load-package-url.cjs";

/** The names that each registry allows. They go into URLs. */
const NAMES = { npm: /^(@[\w~-][\w.~-]*\/)?[\w~-][\w.~-]*$/, pypi: /^[a-z0-9]([\w.-]*[a-z0-9])?$/i };

export interface PackageName {
  type: keyof typeof NAMES;
  /** With its npm scope. */
  name: string;
}

export function isPackageUrl(source: string): boolean {
  return source.startsWith("pkg:");
}

/** A package URL without its version, and that version. */
export function splitVersion(source: string): [string, string | undefined] {
  const { version } = parse(source);
  return version ? [source.replace(/@[^@/?#]*(?=$|[?#])/, ""), version] : [source, undefined];
}

export function packageName(source: string): PackageName {
  const { type, namespace, name, version, qualifiers, subpath } = parse(source);
  const refuse = (reason: string): never => {
    throw new PatchqError("usage", reason);
  };
  if (type !== "npm" && type !== "pypi") return refuse(`patchq reads pkg:npm and pkg:pypi, not pkg:${type}`);
  if (version) refuse("the version goes in `version`");
  if (subpath) refuse("the folder goes in `subdir`");
  if (qualifiers && Object.keys(qualifiers).length > 0) refuse("patchq reads no qualifiers in a package URL");
  const full = namespace ? `${namespace}/${name}` : name;
  if (!NAMES[type].test(full)) refuse(`${full} is no name of a package`);
  // The library writes an npm name in lower case, but old packages such as JSONStream differ only by case.
  const typed = source.slice(-name.length);
  return { type, name: typed.toLowerCase() === name ? full.slice(0, -name.length) + typed : full };
}

export function packageFault(source: string): string | undefined {
  try {
    packageName(source);
    return undefined;
  } catch (thrown) {
    return (thrown as Error).message;
  }
}

function parse(source: string): PackageURL {
  try {
    return loadPackageUrl().fromString(source);
  } catch (cause) {
    throw new PatchqError("usage", `${source} is no package URL such as pkg:npm/NAME: ${(cause as Error).message}`);
  }
}
