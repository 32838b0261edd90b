import { type Component, type ComponentPatch, cveUrl, pathUrl, vcsUrl } from "./inventory.js";

/** A CycloneDX 1.6 document. Each tree is a component whose pedigree has upstream as its ancestor, and the patches. */
export function cycloneDx(components: readonly Component[], uuid: string): object {
  return {
    $schema: "http://cyclonedx.org/schema/bom-1.6.schema.json",
    bomFormat: "CycloneDX",
    specVersion: "1.6",
    serialNumber: `urn:uuid:${uuid}`,
    version: 1,
    metadata: { tools: { components: [{ type: "application", name: "patchq" }] } },
    components: components.flatMap((one) => [one, ...one.submodules]).map(componentOf),
    dependencies: someOf(
      components.flatMap(({ name, submodules }) =>
        submodules.length > 0 ? { ref: refOf(name), dependsOn: submodules.map((one) => refOf(one.name)) } : [],
      ),
    ),
    vulnerabilities: someOf(components.flatMap(vulnerabilitiesOf)),
  };
}

/** Scanners do not read the pedigree. They learn from these that a CVE of upstream's version is fixed. */
function vulnerabilitiesOf({ name, patches }: Component): object[] {
  return [...new Set(patches.flatMap(({ cves }) => cves))].map((id) => ({
    id,
    source: { name: "CVE", url: cveUrl(id) },
    analysis: {
      state: "resolved_with_pedigree",
      detail: `Fixed by ${patches.flatMap(({ file, cves }) => (cves.includes(id) ? file : [])).join(", ")}`,
    },
    affects: [{ ref: refOf(name) }],
  }));
}

function refOf(name: string): string {
  return `patchq:${name}`;
}

function someOf<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items : undefined;
}

function componentOf(component: Component): object {
  const { name, product, path, version, commit, checksum, url, subdir, purl, license, cpe, variants, patches } =
    component;
  const hashes = checksum && [{ alg: checksum.algorithm.replace("sha", "SHA-"), content: checksum.hex }];
  const properties = [
    ["path", path],
    ["commit", commit],
    ["subdir", subdir],
    ...variants.map((variant) => ["variant", variant]),
    // A patch of a pedigree has no field for its checksum.
    ...patches.map(({ file, sha256 }) => ["patch", `sha256:${sha256} ${file}`]),
  ];
  return {
    type: "library",
    "bom-ref": refOf(name),
    name: product,
    version,
    licenses: license && [{ expression: license }],
    cpe,
    purl,
    externalReferences: url && [{ type: commit ? "vcs" : "distribution", url }],
    // The checksum is upstream's, and not that of the patched tree.
    pedigree: { ancestors: [{ type: "library", name: product, version, purl, hashes }], patches: patches.map(patchOf) },
    properties: properties.flatMap(([key, value]) => (value ? { name: `patchq:${key}`, value } : [])),
  };
}

function patchOf({ path, from, isBackport, cves }: ComponentPatch): object {
  const resolves = cves.map((id) => ({ type: "security", id, source: { name: "CVE", url: cveUrl(id) } }));
  const url = from ? from.url && vcsUrl(from.url, from.commit, path) : pathUrl(path);
  return {
    type: isBackport ? "backport" : "unofficial",
    diff: url && { url },
    resolves: someOf(resolves),
  };
}
