import fs from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { addressOf, withSecretsOf } from "../../src/base/address.js";
import { Project } from "../../src/manifest/project.js";
import { keepSource, sourceOf } from "../../src/state/merging.js";
import { listFiles } from "../../src/system/files.js";
import { commit, pendingTransaction } from "../../src/transaction/transaction.js";
import { serve, tarball } from "../archive/support.js";
import { text, World } from "../support/world.js";

const MANIFEST = "manifests/lib.yaml";

test.each([
  ["https://me:SECRET@host/a@b.git", "https://host/a@b.git"],
  ["https://SECRET@host/a", "https://host/a"],
  ["https://me:SE;C R/E'T@host:8/a", "https://host:8/a"],
  ["ssh://git:SECRET@host/a", "ssh://git@host/a"],
  ["git@host:a.git", "git@host:a.git"],
  ["https://host/a.zip?sha=v{version}&t=SECRET#SECRET", "https://host/a.zip?sha=v{version}&t=***#***"],
  ["https://host/a.zip?SECRET==", "https://host/a.zip?***"],
  ["https://host/?p=a.git;a=snapshot;h=1f2e;sf=tgz", "https://host/?p=a.git;a=snapshot;h=1f2e;sf=tgz"],
  ["/home/a?b=c", "/home/a?b=c"],
])("%s is stored as %s", (written, stored) => {
  expect([addressOf(written), addressOf(stored)]).toEqual([stored, stored]);
  expect(withSecretsOf(addressOf(written), written)).toBe(written);
});

test("a secret of any characters is left out, and is lent only to its own server", () => {
  const odd = fc.string({ unit: fc.constantFrom(..."a1:;@?#&= '\"%") });
  fc.assert(
    fc.property(odd, fc.stringMatching(/^[\w%+/.-]{0,9}$/), (password, token) => {
      const at = (place: string) => `https://me:SECRET${password}SECRET@${place}?key=SECRET${token}SECRET`;
      expect(addressOf(at("host/1.zip"))).toBe("https://host/1.zip?key=***");
      expect(withSecretsOf(addressOf(at("host/2.zip")), at("host/1.zip"))).toBe(at("host/2.zip"));
      expect(withSecretsOf(addressOf(at("other/2.zip")), at("host/1.zip"))).not.toContain("SECRET");
    }),
  );
});

function filesWithSecret(w: World) {
  return [w.root, w.cache].flatMap((top) =>
    listFiles(top).filter((path) => {
      const data = fs.readFileSync(join(top, path));
      return `${path}${path === "handover" ? gunzipSync(data) : data}`.includes("SECRET");
    }),
  );
}

test.each(["{version}", "1.0"])(
  "a planted secret is in no file or output but the manifest, with %s",
  async (version) => {
    const [w, { url, pages, requests }] = [new World(), await serve()];
    const address = (name: string) => `${url.replace("//", "//ci:SECRET;1@")}/lib-${name}.tar.gz?t=SECRET2`;
    pages["/lib-1.0.tar.gz?t=SECRET2"] = tarball(text());
    pages["/lib-1.1.tar.gz?t=SECRET2"] = tarball(text({ 5: "upstream" }));
    const [next, gone] = ["1.1", "1.2"].map((name) => (version === "1.0" ? address(name) : name));
    const said = [await w.ok("init", "lib", address(version), ...(version === "1.0" ? [] : ["--ref", "1.0"]))];
    said.push(await w.ok("apply"));
    w.edit(text({ 5: "mine" }));
    said.push(await w.ok("new", "1.patch"));
    const other = new World();
    for (const [path, content] of Object.entries(w.sources())) other.write(path, content);
    const before = w.read(MANIFEST);
    said.push(await w.exits(2, "rebase", "--to", gone), await w.exits(3, "rebase", "--to", next, "--json"));
    said.push(await w.ok("resolve", "--export", "handover"), (await w.run("status", "--json")).said);
    expect(filesWithSecret(w)).toEqual([MANIFEST]);

    const trust = version === "1.0" ? ["--trust", addressOf(next)] : [];
    said.push(await other.exits(3, "resolve", "--import", join(w.root, "handover"), ...trust));
    other.edit(text({ 5: "both" }));
    said.push(await other.ok("resolve", "--continue"), await other.ok("sbom", "--json"), await other.ok("log"));
    expect(other.read(MANIFEST)).toContain(version === "1.0" ? next : address(version));
    expect(filesWithSecret(other)).toEqual([MANIFEST]);
    said.push(await other.ok("undo"));
    expect(other.read(MANIFEST)).toBe(before);
    expect(said.join()).not.toContain("SECRET");
    expect(new Set(requests.map(({ headers }) => headers.authorization))).toEqual(
      new Set([`Basic ${btoa("ci:SECRET;1")}`]),
    );
  },
);

test("a new secret reaches the manifest through a pause, and undo puts the old one back", async () => {
  const [w, { url, pages }] = [new World(), await serve()];
  pages["/a.tar.gz?sig=OLD"] = tarball(text());
  pages["/b.tar.gz?sig=SECRET"] = tarball(text({ 5: "upstream" }));
  w.write("1.patch", w.upstream.diff(text(), text({ 5: "mine" })));
  await w.ok("init", "lib", `${url}/a.tar.gz?sig=OLD`, "--patches", "1.patch");
  const before = w.read(MANIFEST);
  await w.exits(3, "rebase", "--to", `${url}/b.tar.gz?sig=SECRET`);
  w.edit(text({ 5: "both" }));
  await w.ok("resolve", "--continue");
  expect([filesWithSecret(w), w.read(MANIFEST)]).toEqual([[MANIFEST], expect.stringContaining("b.tar.gz?sig=SECRET")]);
  await w.ok("undo");
  expect(w.read(MANIFEST)).toBe(before);
});

test("the journal and a paused merge leave the secrets to the manifest", async () => {
  const w = new World();
  const [before, after] = ["1", "2"].map((n) => `upstream:\n  archive: https://me:SECRET'1@host/${n}.zip?t=SECRET2\n`);
  w.write(MANIFEST, before);
  const project = Project.find(w.root) as Project;
  await commit(project, { tree: "lib", files: keepSource({ project, files: new Map([[MANIFEST, after]]) }, "lib") });
  expect(sourceOf(project, "lib").files.get(MANIFEST)).toBe(after);

  const files = [{ path: MANIFEST, before: { data: before }, after: { data: after } }];
  const remove = fs.rmSync;
  const spy = vi.spyOn(fs, "rmSync").mockImplementation((path, options) => {
    if (!String(path).endsWith("journal")) remove(path, options);
  });
  onTestFinished(() => spy.mockRestore());
  await commit(project, { tree: "lib", files });
  for (const onDisk of [before, after]) {
    w.write(MANIFEST, onDisk);
    expect(pendingTransaction(project)?.files).toMatchObject(files);
  }
  expect(listFiles(w.root).filter((path) => w.read(path).includes("SECRET"))).toEqual([MANIFEST]);
});
