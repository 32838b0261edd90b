import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { Version } from "@cyclonedx/cyclonedx-library/Spec";
import { JsonStrictValidator } from "@cyclonedx/cyclonedx-library/Validation";
import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { sbom } from "../../src/index.js";
import { Repo } from "../support/git.js";
import { lacks } from "../support/programs.js";
import { mail, World } from "../support/world.js";

const [COMMIT, SHA256] = ["a".repeat(40), "b".repeat(64)];
const DIFF = "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\n";
const INTEGRITY = `sha512-${Buffer.alloc(64, 1).toString("base64")}`;
const UPSTREAMS = {
  archive: `archive: "https://me:SECRET@example.com/lib-{version}.tar.gz?key=SECRET#SECRET", version: 1.2+b, sha256: ${SHA256}`,
  git: `repo: "https://me:SECRET@example.com/lib.git", commit: ${COMMIT}, ref: v1.10, subdir: c`,
  hub: `repo: "SECRET@github.com:Owner/lib.git", commit: ${COMMIT}`,
  local: `repo: /home/SECRET/lib, commit: ${COMMIT}`,
  npm: `package: "pkg:npm/@scope/tally", version: 1.0.0, integrity: ${INTEGRITY}`,
};

beforeEach(() => void vi.stubEnv("SOURCE_DATE_EPOCH", undefined));
afterEach(() => vi.unstubAllEnvs());

/** Every run is offline: no upstream here exists. */
function project() {
  const w = new World();
  for (const [name, upstream] of Object.entries(UPSTREAMS)) {
    const license = name === "git" ? "MIT or LicenseRef-own" : "Zlib";
    const patches = '["1 é#.patch", 1_é#.patch, { file: win.patch, when: win }]';
    w.write(
      `manifests/${name}.yaml`,
      Buffer.from(
        `upstream: { ${upstream} }\nlicense: ${license}\ncpe: cpe:2.3:a:acme:lib\npatches: ${patches}\n`,
      ).toString("latin1"),
    );
    const headers = "CVE: CVE-2024-12345\nUpstream-Status: Backport [https://me:SECRET@example.com/1]";
    w.write(`patches/${name}/1 é#.patch`, mail("Check the length", headers, DIFF));
    for (const file of ["1_é#.patch", "win.patch"]) w.write(`patches/${name}/${file}`, DIFF);
  }
  return w;
}

const textOf = async (w: World, format: "cyclonedx" | "spdx") =>
  (await sbom({ cwd: w.root, format, offline: true })).text;

it("CycloneDX fits its makers' schema, and has the pin and the patches", async () => {
  const text = await textOf(project(), "cyclonedx");
  expect(await new JsonStrictValidator(Version.v1dot6).validate(text)).toBeNull();
  const { components } = JSON.parse(text);
  expect(components.map(({ purl }: { purl: string }) => decodeURIComponent(purl))).toEqual([
    `pkg:generic/archive@1.2+b?checksum=sha256:${SHA256}&download_url=https://example.com/lib-1.2+b.tar.gz`,
    `pkg:generic/git@1.10?vcs_url=git+https://example.com/lib.git@${COMMIT}#c`,
    `pkg:github/owner/lib@${COMMIT}`,
    `pkg:generic/local@${COMMIT}`,
    "pkg:npm/@scope/tally@1.0.0",
  ]);
  expect(components.slice(0, 3).map(({ cpe }: { cpe: string }) => cpe)).toEqual(
    ["1.2\\+b", "1.10", "*"].map((version) => `cpe:2.3:a:acme:lib:${version}:*:*:*:*:*:*:*`),
  );
  expect(components[1].licenses).toEqual([{ expression: "MIT OR LicenseRef-own" }]);
  expect(components[1].pedigree.patches).toMatchObject([
    { type: "backport", diff: { url: "patches/git/1%20%C3%A9%23.patch" }, resolves: [{ id: "CVE-2024-12345" }] },
    { type: "unofficial" },
  ]);
});

it("SPDX relates each patch to its package, and takes its time from the patches", async () => {
  const w = project();
  const { creationInfo, packages, files, relationships } = JSON.parse(await textOf(w, "spdx"));
  expect(creationInfo.created).toBe("2023-11-14T22:13:20Z");
  expect(packages[1].downloadLocation).toBe(`git+https://example.com/lib.git@${COMMIT}#c`);
  expect(new Set(files.map(({ SPDXID }: { SPDXID: string }) => SPDXID)).size).toBe(10);
  expect(relationships).toContainEqual({
    spdxElementId: files[2].SPDXID,
    relationshipType: "PATCH_APPLIED",
    relatedSpdxElement: packages[1].SPDXID,
  });
  vi.stubEnv("SOURCE_DATE_EPOCH", "86400");
  expect(JSON.parse(await textOf(w, "spdx")).creationInfo.created).toBe("1970-01-02T00:00:00Z");
});

it.skipIf(lacks("pyspdxtools"))("SPDX passes its makers' validator", async () => {
  const w = project();
  fs.writeFileSync(`${w.root}/sbom.spdx.json`, await textOf(w, "spdx"));
  execFileSync("pyspdxtools", ["-i", "sbom.spdx.json"], { cwd: w.root, stdio: "pipe" });
});

it.each(["cyclonedx", "spdx"] as const)("%s is the same for the same queue, and has no credentials", async (format) => {
  const [w, other] = [project(), project()];
  const text = await textOf(w, format);
  expect(await textOf(other, format)).toBe(text);
  expect(text).not.toMatch(/SECRET|win\.patch/);
  expect(await w.ok("sbom", "--format", format, "--json", "--offline")).not.toContain("SECRET");
  expect(await w.ok("sbom", "git", "--format", format, "--variant", "win", "--offline")).toContain("win.patch");
  const id = (text: string) => JSON.parse(text).serialNumber ?? JSON.parse(text).documentNamespace;
  other.replace("patches/git/1_é#.patch", "+b", "+c");
  expect(id(await textOf(other, format))).not.toBe(id(text));
});

it.each([
  ["Zlib", "the zlib licence", 2],
  ["cpe:2.3:a:acme:lib", "acme:lib", 3],
])("a wrong value in place of %s is an error at its line", async (right, wrong, line) => {
  const w = project();
  w.replace("manifests/npm.yaml", right, wrong);
  expect((await w.json(2, "sbom", "--offline")).error).toMatchObject({ code: "manifest-invalid", line });
});

it("names a package as its registry does, and says which CVEs are fixed by a patch that changes something", async () => {
  const w = project();
  w.write("patches/git/1 é#.patch", mail("Check the length", "CVE: CVE-2024-12345", ""));
  w.replace("manifests/git.yaml", "v1.10", "lib-8_5_0");
  const { components, vulnerabilities } = JSON.parse(await textOf(w, "cyclonedx"));
  expect([components[1].version, components[4].name]).toEqual(["8.5.0", "@scope/tally"]);
  expect(vulnerabilities).toMatchObject(
    ["archive", "hub", "local", "npm"].map((name) => ({
      id: "CVE-2024-12345",
      analysis: { state: "resolved_with_pedigree" },
      affects: [{ ref: `patchq:${name}` }],
    })),
  );
});

it("lists the submodules that are vendored, which a patch can change only then", async () => {
  const [w, dep] = [new World(), new Repo()];
  const commit = dep.commit({ f: "a\n" });
  const modules = ["dep", "out"].map((name) => `[submodule "${name}"]\npath = ${name}\nurl = file://${dep.path}\n`);
  const pin = w.upstream.commit({ ".gitmodules": modules.join(""), dep: ["160000", commit], out: ["160000", commit] });
  w.declare(pin, { "1.patch": DIFF.replaceAll("/f", "/dep/f") });
  expect(await w.exits(1, "check")).toContain("submodules: true");
  w.declare(pin, { "1.patch": DIFF.replaceAll("/f", "/dep/f") }, "  submodules: true\n  exclude: [out]\n");
  const text = await w.ok("sbom");
  expect(await new JsonStrictValidator(Version.v1dot6).validate(text)).toBeNull();
  expect(JSON.parse(text)).toMatchObject({
    components: [{ name: "lib" }, { version: commit }],
    dependencies: [{ ref: "patchq:lib", dependsOn: ["patchq:lib/dep"] }],
  });
  expect(JSON.parse(await w.ok("sbom", "--format", "spdx")).packages).toHaveLength(2);
});

it("credits no CVE to a patch that changes nothing, and keeps a query that names the file", async () => {
  const w = new World();
  const idle = [DIFF.replace("+b", "+a"), "", "diff --git a/f b/f\nold mode 100755\nnew mode 100644\n"];
  for (const [n, diff] of idle.entries()) w.write(`patches/lib/${n}.patch`, mail("Fix", `CVE: CVE-2024-100${n}`, diff));
  const archive = "https://example.com/archive.zip?token=SECRET&sha=v{version}";
  const upstream = `{ archive: "${archive}", version: "1.2", sha256: ${SHA256} }`;
  w.write("manifests/lib.yaml", `upstream: ${upstream}\npatches: [0.patch, 1.patch, 2.patch]\n`);
  const { components, vulnerabilities } = JSON.parse(await textOf(w, "cyclonedx"));
  expect(vulnerabilities).toMatchObject([{ id: "CVE-2024-1002" }]);
  expect(components[0].externalReferences).toMatchObject([{ url: "https://example.com/archive.zip?sha=v1.2" }]);
});
