import fs from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import type { Cache } from "../../src/cache/cache.js";
import { linksOf } from "../../src/upstream/links.js";
import { readNpmIndex } from "../../src/upstream/registries/npm.js";
import { npmSettings } from "../../src/upstream/registries/npm-settings.js";
import { pipSettings } from "../../src/upstream/registries/pip-settings.js";
import { readPypiIndex } from "../../src/upstream/registries/pypi.js";
import { serve } from "../archive/support.js";
import { scratch } from "../support/git.js";
import { lacks } from "../support/programs.js";

const cache = { network: {}, mark: () => undefined, setMark: async () => {} } as unknown as Cache;
const [OWN, OTHER] = ["http://127.0.0.1:1/own/", "http://127.0.0.1:1/other/"];
let root: string;

function write(files: Record<string, string>) {
  for (const [path, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(root, path)), { recursive: true });
    fs.writeFileSync(join(root, path), content);
  }
}

beforeEach(() => {
  root = scratch();
  vi.stubEnv("npm_config_userconfig", join(root, "user"));
  vi.stubEnv("PIP_CONFIG_FILE", join(root, "pip.conf"));
  write({ user: `registry=${OTHER}\n`, "app/package.json": "{}", "app/lib/keep": "" });
});
afterEach(() => vi.unstubAllEnvs());

describe("npm's registry", () => {
  const registry = async (name = "@acme/lib") => (await npmSettings(name, join(root, "app/lib"))).registry;

  test.each<[string, Record<string, string>]>([
    ["the package above", { "app/.npmrc": `\ufeff@acme:registry = ${OWN}\r\n` }],
    [
      "the workspace's root",
      { "app/package.json": '{"workspaces":["lib"]}', "app/lib/package.json": "{}", "app/.npmrc": `registry=${OWN}` },
    ],
    ["the `scope` setting", { "app/.npmrc": `scope=corp\n@corp:registry=${OWN}` }],
  ])("comes from %s, and the environment stays as it was", async (_, files) => {
    write(files);
    const before = { ...process.env };
    expect(await registry()).toBe(OWN);
    expect(process.env).toEqual(before);
  });

  test("comes from the global file below `prefix`", async () => {
    vi.stubEnv("npm_config_globalconfig", undefined);
    write({ user: `prefix=${root}/global`, "global/etc/npmrc": `@acme:registry=${OWN}` });
    expect(await registry()).toBe(OWN);
  });

  test.each([`\${PATCHQ_UNSET}`, `https://\${PATCHQ_UNSET}/npm`, `\${PATCHQ_UNSET?}`, "npm.example"])(
    "is not the default one when its setting is %s",
    async (value) => {
      for (const key of ["@acme:registry", "registry"]) {
        write({ "app/.npmrc": `${key}=${value}` });
        await expect(registry()).rejects.toThrow(`\`${key}\``);
      }
    },
  );

  test("is in doubt when the project has an .npmrc that npm passes over", async () => {
    write({ "app/lib/.npmrc": `@acme:registry=${OWN}` });
    await expect(registry()).rejects.toThrow("another registry");
    expect(await registry("plain")).toBe(OTHER);
  });

  test("is asked through `proxy`, and a mirror is not in the public address", async () => {
    const [proxy, direct] = [await serve(), await serve()];
    const versions = { "1.0.0": { dist: { tarball: `${direct.url}/1.tgz` } } };
    proxy.pages[`${direct.url}/@acme%2flib`] = { versions };
    write({ "app/.npmrc": `registry=${direct.url}\nproxy=${proxy.url}` });
    const request = { name: "@acme/lib", cache, folder: join(root, "app"), isPinned: false };
    const index = await readNpmIndex(request);
    expect(direct.requests).toEqual([]);
    expect(index.publicUrl("1.0.0", `${direct.url}/1.tgz`)).toBe(
      "https://registry.npmjs.org/@acme/lib/-/lib-1.0.0.tgz",
    );

    direct.pages["/@acme%2flib"] = { versions };
    write({ "app/.npmrc": `@acme:registry=${direct.url}\nproxy=${proxy.url}\nnoproxy=127.0.0.1` });
    expect((await readNpmIndex(request)).publicUrl("1.0.0", "listed")).toBe("listed");
    expect(proxy.requests).toHaveLength(1);
  });
});

describe.skipIf(lacks("pip"))("pip's index", () => {
  const read = (name: string, isPinned = false) => readPypiIndex({ name, cache, folder: root, isPinned });

  test("is read by pip, whatever the spelling and however quiet pip is", async () => {
    const lines = ["[global]", "quiet = 2", `index-url = ${OTHER}`, "[install]", `index_url: ${OWN}`];
    write({ "pip.conf": [...lines, "extra-index-url =", `  ${OWN}a`, `  ${OWN}b`, `proxy=${OTHER}`].join("\r\n") });
    expect(await pipSettings(root, false)).toMatchObject({
      indexes: [OWN, `${OWN}a`, `${OWN}b`],
      route: { proxy: OTHER },
    });
  });

  test("is that of the file which pip reads last, whatever the files' names", async () => {
    vi.stubEnv("XDG_CONFIG_DIRS", join(root, "system"));
    write({
      "pip.conf": `[global]\nindex-url = ${OWN}\nextra-index-url =\n  ${OWN}a\n  ${OWN}b\nproxy =\n`,
      "system/pip/pip.conf": `[global]\nindex-url = ${OTHER}\nextra-index-url = ${OWN}a\nproxy = ${OTHER}\nfind-links = w`,
    });
    expect(await pipSettings(root, false)).toMatchObject({
      indexes: [OWN, `${OWN}a`, `${OWN}b`],
      findLinks: ["w"],
      route: { proxy: undefined },
    });
  });

  test("is not asked with `no-index`", async () => {
    write({ "pip.conf": `[global]\nindex-url = ${OTHER}\nno-index = yes` });
    await expect(read("lib")).rejects.toThrow("no-index");
  });

  test("is the one of several that has the package, unless two have different ones", async () => {
    const { url, pages } = await serve();
    const link = (file: string, digit: string) => `<a href="${file}.tar.gz#sha256=${digit.repeat(64)}">x</a>`;
    pages["/own/lib/"] = pages["/own/both/"] = link("lib-1.0", "1") + link("both-1.0", "1");
    pages["/public/both/"] = link("both-9.0", "9");
    write({
      "pip.conf": `[global]\nindex-url = ${url}/public\nextra-index-url = ${url}/own\nfind-links = wheels`,
      "wheels/other-1.0-py3-none-any.whl": "",
    });
    expect(await read("lib")).toMatchObject({ registry: `${url}/own`, versions: [{ version: "1.0" }] });
    await expect(read("both")).rejects.toThrow("two different packages");
  });
});

test("without pip, an index must be named to choose a version", async () => {
  vi.stubEnv("PATH", root);
  await expect(pipSettings(root, false)).rejects.toThrow("pip is not on the PATH");
  vi.stubEnv("PIP_INDEX_URL", OWN);
  expect((await pipSettings(root, false)).indexes).toEqual([OWN]);
});

test("a page's links are read as a browser reads them", () => {
  const text = `<base href="/files/"><!-- <a href="old"> --><A data-requires-python=">=3" HREF=a&#43;b data-yanked>
    <script>'<a href="no">'</script><a title=" data-yanked " href='c?d=1&amp;e'>`;
  expect(linksOf({ text, url: OWN }).map(({ url, attributes }) => [url.href, "data-yanked" in attributes])).toEqual([
    ["http://127.0.0.1:1/files/a+b", true],
    ["http://127.0.0.1:1/files/c?d=1&e", false],
  ]);
});
