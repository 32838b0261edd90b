import { hashOf } from "../../base/hash.js";
import { type Component, type ComponentPatch, cveUrl, vcsUrl } from "./inventory.js";

const DOCUMENT = "SPDXRef-DOCUMENT";

/** An SPDX 2.3 document. Each tree is a package, and each patch a file that is `PATCH_APPLIED` to it. */
export function spdx(components: readonly Component[], uuid: string, created: string): object {
  const relationship = (spdxElementId: string, relationshipType: string, relatedSpdxElement: string): object => ({
    spdxElementId,
    relationshipType,
    relatedSpdxElement,
  });
  const ownLicenses = new Set(components.flatMap(({ license }) => license?.match(/LicenseRef-[A-Za-z0-9.-]+/g) ?? []));
  return {
    spdxVersion: "SPDX-2.3",
    dataLicense: "CC0-1.0",
    SPDXID: DOCUMENT,
    name: components.map(({ name }) => name).join(", "),
    documentNamespace: `https://spdx.org/spdxdocs/patchq-${uuid}`,
    creationInfo: { created, creators: ["Tool: patchq"] },
    packages: components.flatMap((one) => [one, ...one.submodules]).map(packageOf),
    files: components.flatMap(({ name, patches }) => patches.map((patch) => fileOf(name, patch))),
    hasExtractedLicensingInfos: [...ownLicenses].map((licenseId) => ({ licenseId, extractedText: "NOASSERTION" })),
    relationships: components.flatMap(({ name, patches, submodules }) => [
      relationship(DOCUMENT, "DESCRIBES", idOf("Package", name)),
      ...submodules.map((one) => relationship(idOf("Package", name), "CONTAINS", idOf("Package", one.name))),
      ...patches.map(({ file }) => relationship(idOf("Patch", name, file), "PATCH_APPLIED", idOf("Package", name))),
    ]),
  };
}

function packageOf(component: Component): object {
  const { name, product, path, version, commit, checksum, url, subdir, purl, license, cpe, variants, patches } =
    component;
  const reference = (referenceCategory: string, referenceType: string, referenceLocator: string): object => ({
    referenceCategory,
    referenceType,
    referenceLocator,
  });
  const fixes = patches.flatMap(({ file, cves }) =>
    cves.map((id) => ({ ...reference("SECURITY", "advisory", cveUrl(id)), comment: `${id} is fixed by ${file}` })),
  );
  return {
    SPDXID: idOf("Package", name),
    name: product,
    versionInfo: version,
    downloadLocation: url === undefined ? "NOASSERTION" : commit ? vcsUrl(url, commit, subdir) : url,
    filesAnalyzed: false,
    checksums: checksum && [{ algorithm: checksum.algorithm.toUpperCase(), checksumValue: checksum.hex }],
    sourceInfo: notes({ Path: path, Commit: commit, Subdir: subdir, Variants: variants.join(", ") }),
    licenseDeclared: license ?? "NOASSERTION",
    externalRefs: [
      reference("PACKAGE-MANAGER", "purl", purl),
      ...(cpe ? [reference("SECURITY", "cpe23Type", cpe)] : []),
      ...fixes,
    ],
  };
}

function fileOf(tree: string, patch: ComponentPatch): object {
  const { file, path, from, subject, upstreamStatus, cves, sha1, sha256 } = patch;
  const origin = from && (from.url ? vcsUrl(from.url, from.commit) : from.commit);
  const comment = [notes({ Subject: subject, CVE: cves.join(" "), "Read from": origin }), upstreamStatus];
  return {
    SPDXID: idOf("Patch", tree, file),
    fileName: `./${path}`,
    checksums: [
      { algorithm: "SHA1", checksumValue: sha1 },
      { algorithm: "SHA256", checksumValue: sha256 },
    ],
    comment: comment.filter(Boolean).join("\n") || undefined,
  };
}

function notes(values: Record<string, string | undefined>): string {
  return Object.entries(values)
    .flatMap(([name, value]) => (value ? `${name}: ${value}` : []))
    .join("\n");
}

/** An id has only letters, digits, dots and hyphens. The hash keeps names apart that differ in other characters. */
function idOf(kind: string, ...names: string[]): string {
  return ["SPDXRef", kind, ...names, hashOf(...names).slice(0, 8)].join("-").replace(/[^A-Za-z0-9.]+/g, "-");
}
