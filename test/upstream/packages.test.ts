import { afterEach, expect, test, vi } from "vitest";
import { packageName } from "../../src/manifest/package-url.js";
import { digest, serve, sri, tarball } from "../archive/support.js";
import { text, World } from "../support/world.js";

const MANIFEST = "manifests/lib.yaml";

afterEach(() => vi.unstubAllEnvs());

async function npmRegistry(path: string) {
  const server = await serve();
  const versions: Record<string, { dist: Record<string, string>; deprecated?: string }> = {};
  for (const version of ["1.0.0", "1.9.0", "1.10.0", "1.11.0", "2.0.0", "3.0.0-next.1"]) {
    const data = tarball(text({ 30: version }), "package");
    server.pages[`/${version}.tgz`] = data;
    versions[version] = {
      dist: { tarball: `${server.url}/${version}.tgz`, integrity: sri(data), shasum: digest(data, "sha1") },
    };
  }
  versions["1.11.0"].deprecated = "broken";
  server.pages[path] = { "dist-tags": { latest: "1.10.0", next: "3.0.0-next.1" }, versions };
  vi.stubEnv("npm_config_registry", server.url);
  return { ...server, versions };
}

test("an npm package follows `latest`, a glob or another label, and builds without the registry", async () => {
  const [w, { versions, requests }] = [new World(), await npmRegistry("/tally")];
  await w.ok("init", "lib", "pkg:npm/tally@1.0.0");
  expect(w.read(MANIFEST)).toContain(versions["1.0.0"].dist.integrity);
  expect((await w.report(1, "drift", "--fail-on", "behind")).behind?.releases).toEqual(["1.9.0", "1.10.0"]);
  for (const [to, ref] of Object.entries({ "1.*": "1.10.0", "*": "2.0.0", next: "3.0.0-next.1", "v1.9.0": "1.9.0" }))
    expect((await w.report(0, "drift", "--to", to)).to?.ref).toBe(ref);
  expect((await w.json(2, "rebase", "--to", "1.2.3")).error.code).toBe("unknown-ref");
  requests.length = 0;
  await w.ok("apply");
  expect(requests).toEqual([]);
  expect(w.files()).toEqual(text({ 30: "1.0.0" }));
});

test("init names the registry, and takes `latest` even if it is a pre-release", async () => {
  const [w, { url, pages, versions }] = [new World(), await npmRegistry("/tally")];
  pages["/tally"] = { "dist-tags": { latest: "3.0.0-next.1" }, versions };
  expect(await w.report(0, "init", "lib", "pkg:npm/tally")).toMatchObject({ next: expect.stringContaining(url) });
  expect(w.read(MANIFEST)).toContain("3.0.0-next.1");
});

test("`min-release-age` holds back new versions, but not the pinned one", async () => {
  const [w, { pages, versions }] = [new World(), await npmRegistry("/tally")];
  const time = { "1.9.0": "2020-01-01T00:00:00Z", "1.10.0": new Date().toISOString() };
  pages["/tally"] = { "dist-tags": { latest: "1.10.0" }, versions, time };
  w.write(".npmrc", "min-release-age=7\n");
  expect((await w.json(2, "init", "lib", "pkg:npm/tally@1.10.0")).error.message).toContain("min-release-age");
  await w.ok("init", "lib", "pkg:npm/tally");
  expect(w.read(MANIFEST)).toContain("1.9.0");
  w.write(".npmrc", "min-release-age=7\nmin-release-age-exclude[]=tal*\n");
  await w.ok("rebase");
  w.write(".npmrc", "min-release-age=7\n");
  expect((await w.report(0, "drift")).warnings).toEqual([]);
  expect(await w.rebuilt()).toEqual(text({ 30: "1.10.0" }));
});

test("a package is bumped, offline too", async () => {
  const [w, { versions }] = [new World(), await npmRegistry("/tally")];
  await w.ok("init", "lib", "pkg:npm/tally", "--ref", "1.0.0");
  await w.ok("drift");
  await w.ok("rebase", "--offline");
  expect(w.read(MANIFEST)).toContain(versions["1.10.0"].dist.integrity);
  expect(await w.rebuilt()).toEqual(text({ 30: "1.10.0" }));
});

test("a scope's registry and token come from .npmrc, and the token goes to no other server", async () => {
  const [w, registry, files] = [new World(), await npmRegistry("/@acme%2ftally"), await serve()];
  vi.stubEnv("npm_config_registry", files.url);
  vi.stubEnv("TEST_TOKEN", "secret");
  w.write(".npmrc", `@acme:registry=${registry.url}\n${registry.url.slice(5)}/:_authToken=\${TEST_TOKEN}\n`);
  files.pages["/a.tgz"] = registry.pages["/1.10.0.tgz"];
  registry.versions["1.10.0"].dist.tarball = `${files.url}/a.tgz`;
  await w.ok("init", "lib", "pkg:npm/@acme/tally@1.0.0");
  await w.ok("drift");
  expect(new Set(registry.requests.map(({ headers }) => headers.authorization))).toEqual(new Set(["Bearer secret"]));
  expect(files.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
});

test("a wrong file, address or page from the registry is refused", async () => {
  const [w, { versions, pages }] = [new World(), await npmRegistry("/tally")];
  const refusal = async (name: string) => (await w.json(2, "init", "lib", `pkg:npm/${name}`)).error.code;
  pages["/1.0.0.tgz"] = pages["/2.0.0.tgz"];
  expect(await refusal("tally@1.0.0")).toBe("checksum-mismatch");
  delete versions["1.0.0"].dist.integrity;
  expect(await refusal("tally@1.0.0")).toBe("checksum-mismatch");
  versions["1.9.0"].dist.tarball = `${w.root}/local.tgz`;
  expect(await refusal("tally@1.9.0")).toBe("unsafe-path");
  pages["/other"] = "<html>Sign in</html>";
  expect(await refusal("other")).toBe("fetch-failed");
  expect(w.exists(MANIFEST)).toBe(false);
});

test("an npm name keeps its case", () => {
  expect(packageName("pkg:npm/JSONStream").name).toBe("JSONStream");
  expect(packageName("pkg:npm/%40acme/tally").name).toBe("@acme/tally");
});

test.each(["JSON", "HTML"])("a PyPI package is read from a %s index, in the order of PEP 440", async (form) => {
  const [w, { url, pages, requests }] = [new World(), await serve()];
  const files = ["1.0", "1.10", "1.9", "1.10.post1", "1.11", "2.0b1", "2.0.dev1"].flatMap((version) => {
    const data = tarball(text({ 30: version }));
    pages[`/files/my_lib-${version}.tar.gz`] = data;
    return [`my_lib-${version}.tar.gz`, `my_lib-${version}-py3-none-any.whl`].map((filename) => ({
      ...{ filename, url: `../../files/${filename}`, hashes: { sha256: digest(data) } },
      yanked: version === "1.11",
    }));
  });
  const links = files.map(
    (file) => `<a href="${file.url}#sha256=${file.hashes.sha256}"${file.yanked ? ' data-yanked=""' : ""}>x</a>`,
  );
  pages["/simple/my-lib/"] = form === "JSON" ? { meta: { "api-version": "1.0" }, files } : links.join("\n");
  vi.stubEnv("PIP_INDEX_URL", `${url.replace("//", "//me:secret@")}/simple`);
  await w.ok("init", "lib", "pkg:pypi/My.Lib@1.0.0");
  expect(w.read(MANIFEST)).toContain(`sha256: ${files[0].hashes.sha256}`);
  expect((await w.report(0, "drift")).behind?.releases).toEqual(["1.9", "1.10", "1.10.post1"]);
  expect(await w.rebuilt()).toEqual(text({ 30: "1.0" }));
  expect(new Set(requests.map(({ headers }) => headers.authorization))).toEqual(
    new Set([`Basic ${btoa("me:secret")}`]),
  );
});
