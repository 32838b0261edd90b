// What an SBOM says about one tree, in no particular format.

import { createHash } from "node:crypto";
import { posix } from "node:path";
import { PackageURL } from "packageurl-js";
import parseLicense from "spdx-expression-parse";
import { addressOf } from "../../base/address.js";
import { toText } from "../../base/bytes.js";
import { type Algorithm, algorithmOf } from "../../base/checksum.js";
import { PatchqError } from "../../base/error.js";
import { isWithin } from "../../base/paths.js";
import { redact } from "../../base/text.js";
import { treeOf } from "../../git/reader.js";
import { isUrl } from "../../manifest/location.js";
import type { Manifest } from "../../manifest/manifest.js";
import { isPackageUrl, packageName } from "../../manifest/package-url.js";
import { filledSource, type Pin } from "../../manifest/pin.js";
import type { QueueFile } from "../../manifest/queue.js";
import { leaves, sideText } from "../../patch/hunk-body.js";
import type { Patch } from "../../patch/model.js";
import { cvesOf, isBackport } from "../../patch/tags.js";
import { requireTrueName } from "../../queue/staleness.js";
import type { Session } from "../../session/session.js";
import { pinValues } from "../../upstream/pin-values.js";
import { mountsOf, pathsInTree, vendoredSubmodules } from "../../upstream/vendored-part.js";
import { plainVersion } from "../../upstream/versions.js";
import { summaryOf } from "../list.js";

export interface Component {
  /** The tree's. */
  name: string;
  /** What scanners look up: a package's own name, or else the tree's. */
  product: string;
  /** The tree's folder. */
  path: string;
  /** Missing for an archive whose address has no `{version}`. A commit that has no tag is its own version. */
  version?: string;
  commit?: string;
  checksum?: { algorithm: Algorithm; hex: string };
  /** The repository or archive. Missing for a package, and for a path on this machine. */
  url?: string;
  subdir?: string;
  purl: string;
  license?: string;
  cpe?: string;
  variants: string[];
  patches: ComponentPatch[];
  /** Upstream's submodules whose files are in the tree. */
  submodules: Component[];
}

export interface ComponentPatch {
  file: string;
  /** Relative to the project's root or, with `from`, to the top of that repository. */
  path: string;
  from?: { url?: string; commit: string };
  subject: string;
  date?: string;
  upstreamStatus?: string;
  isBackport: boolean;
  cves: string[];
  sha1: string;
  sha256: string;
}

/** From the manifest, the patch files and the pin, so that neither the cache nor upstream's tags can change it. */
export async function componentOf(session: Session): Promise<Component> {
  const { manifest, upstream, pin } = session;
  await requireTrueName(session);
  const values = await pinValues(pin, upstream, new Set());
  const { commit } = values;
  const isPackage = isPackageUrl(pin.source);
  const version = isPackage ? values.version : values.version && plainVersion(values.ref ?? values.version);
  const known = {
    name: manifest.name,
    path: manifest.tree,
    version: version ?? commit,
    commit,
    checksum: commit === pin.id ? undefined : { algorithm: algorithmOf(pin.id), hex: pin.id },
    url: isPackage ? undefined : publicUrl(filledSource(pin)),
    subdir: pin.subdir,
  };
  return {
    ...known,
    product: isPackage ? packageName(pin.source).name : manifest.name,
    purl: isPackage ? packagePurl(pin.source, known) : sourcePurl(known),
    license: licenseOf(manifest),
    cpe: manifest.cpe && fullCpe(manifest.cpe, version),
    variants: session.variants,
    patches: (await session.queue()).map(patchOf),
    submodules: manifest.submodules ? await submodulesOf(session, pin) : [],
  };
}

async function submodulesOf({ upstream, manifest }: Session, pin: Pin): Promise<Component[]> {
  const { commit, tree } = await upstream.revision(pin);
  const whole = await treeOf(upstream.cache.reader, commit.id);
  const mounts = mountsOf(pin, manifest);
  const components: Component[] = [];
  for (const { path, url, commit } of await vendoredSubmodules(upstream, pin, whole)) {
    // `subdir` may lie inside a submodule, and `include` may leave one out.
    const [inTree = mounts.find(({ from }) => isWithin(from, path))?.to] = pathsInTree(mounts, path);
    if (inTree === undefined || !((await tree.folder(inTree)) ?? (await tree.entry(inTree)))) continue;
    const product = posix.basename(redact(addressOf(url)).replace(/.*:/, ""), ".git");
    const known = { version: commit, commit, url: publicUrl(url) };
    components.push({
      ...known,
      name: posix.join(manifest.name, toText(path)),
      product,
      path: posix.join(manifest.tree, toText(inTree)),
      purl: sourcePurl({ ...known, name: product }),
      variants: [],
      patches: [],
      submodules: [],
    });
  }
  return components;
}

function patchOf(queued: QueueFile, index: number): ComponentPatch {
  const { file, location, entry, patch } = queued;
  const { subject, date, upstreamStatus } = summaryOf(queued, index);
  const digest = (algorithm: Algorithm): string => createHash(algorithm).update(patch.source, "latin1").digest("hex");
  return {
    file,
    path: entry.from?.path ?? location,
    from: entry.from && { url: publicUrl(entry.from.repo), commit: entry.from.commit.toLowerCase() },
    subject: redact(subject),
    date,
    upstreamStatus: upstreamStatus && redact(upstreamStatus),
    isBackport: isBackport(patch),
    cves: changesSomething(patch) ? cvesOf(patch) : [],
    sha1: digest("sha1"),
    sha256: digest("sha256"),
  };
}

/** A header can outlive the change that it describes. */
function changesSomething({ sections }: Patch): boolean {
  return sections.some(
    ({ kind, oldPath, newPath, oldMode, newMode, hunks, binary }) =>
      oldPath === undefined ||
      newPath === undefined ||
      kind === "rename" ||
      kind === "copy" ||
      oldMode !== newMode ||
      binary !== undefined ||
      hunks.some((hunk) => !leaves(hunk, sideText(hunk, "before"))),
  );
}

/** An address that means the same on any machine, without the parts that may hold a password or a token. */
function publicUrl(source: string): string | undefined {
  // Git reads "host:path" as an address for ssh.
  const address = source.includes("://") ? source : `ssh://${source.replace(/:\/?(?=[^@]*$)/, "/")}`;
  if (!isUrl(source) || !URL.canParse(addressOf(address))) return undefined;
  const { protocol, host, pathname, search } = new URL(addressOf(address));
  // A query may say which file is meant, as `?sha=v1.2` does.
  const query = protocol.startsWith("http") ? search.replace(/[?&;][^&;]*\*\*\*[^&;]*/g, "").replace(/^[&;]/, "?") : "";
  // URL leaves these characters as they are, and both formats forbid them.
  const path = (pathname + query).replace(/[[\]|^\\{}`]|%(?![0-9a-f]{2})/gi, encodeURIComponent);
  return host === "" || protocol === "file:" ? undefined : `${protocol}//${host}${path}`;
}

type Origin = Pick<Component, "name" | "version" | "commit" | "checksum" | "url" | "subdir">;

function packagePurl(source: string, { version, subdir }: Origin): string {
  const { type, namespace, name } = PackageURL.fromString(source);
  return new PackageURL(type, namespace, name, version, undefined, subdir).toString();
}

function sourcePurl({ name, version, commit, checksum, url, subdir }: Origin): string {
  const [, owner, repository] = /^\w+:\/\/github\.com\/([\w.-]+)\/([\w.-]+?)(?:\.git)?\/?$/.exec(url ?? "") ?? [];
  if (commit && repository) return new PackageURL("github", owner, repository, commit, undefined, subdir).toString();
  const qualifiers = {
    ...(url && (commit ? { vcs_url: vcsUrl(url, commit) } : { download_url: url })),
    ...(checksum && { checksum: `${checksum.algorithm}:${checksum.hex}` }),
  };
  return new PackageURL("generic", undefined, name, version, qualifiers, subdir).toString();
}

/** A commit of a repository, and a path in it, as SPDX and package URLs write them. */
export function vcsUrl(url: string, commit: string, path?: string): string {
  return `${/^git[:+]/.test(url) ? "" : "git+"}${url}@${commit}${path ? `#${pathUrl(path)}` : ""}`;
}

export function pathUrl(path: string): string {
  return path.split("/").map(encodeURIComponent).join("/");
}

function licenseOf({ license, file, lineOf }: Manifest): string | undefined {
  if (license === undefined) return undefined;
  try {
    parseLicense(license);
  } catch {
    throw new PatchqError("manifest-invalid", `${license} is no SPDX licence expression`, {
      file,
      line: lineOf("license"),
      hint: "write ids from https://spdx.org/licenses/, as in `MIT OR Apache-2.0`, or LicenseRef-NAME for any other licence",
    });
  }
  // The parser also takes operators in lower case, which SPDX 2.3 does not.
  return license.replace(/(?<=[ )])(?:and|or|with)(?=[ (])/gi, (operator) => operator.toUpperCase());
}

/** All thirteen fields. Where the pin has no version, the CPE stands for any. */
function fullCpe(cpe: string, version: string | undefined): string {
  const escaped = version?.replace(/[^\w.-]/g, (character) => (/[!-~]/.test(character) ? `\\${character}` : "_"));
  const fields: string[] = cpe.match(/(?:\\.|[^:])+/g) ?? [];
  return Array.from({ length: 13 }, (_, index) => fields[index] ?? (index === 5 ? "{version}" : "*"))
    .map((field) => (escaped ? field.split("{version}").join(escaped) : field.includes("{version}") ? "*" : field))
    .join(":");
}

export function cveUrl(id: string): string {
  return `https://www.cve.org/CVERecord?id=${id}`;
}
