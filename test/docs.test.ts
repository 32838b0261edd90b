import fs from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { listFiles } from "../src/system/files.js";

const root = join(import.meta.dirname, "..");
const exists = (path) => fs.existsSync(join(root, path));
const prose = (page) => fs.readFileSync(join(root, page), "utf8").replace(/^```.*?^```/gms, "");
const found = (page, pattern) => [...prose(page).matchAll(pattern)].map((match) => match[1]);
const filesIn = (folder, ending) =>
  listFiles(join(root, folder))
    .filter((path) => ending.test(path))
    .map((path) => `${folder}/${path}`);

const pages = ["README.md", ...filesIn("docs", /\.md$/)];
const anchorsOf = (page) =>
  found(page, /^#+ (.*)/gm).map((title) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test("every link leads to a file, and to a heading there", () => {
  const broken = pages.flatMap((page) =>
    found(page, /\]\((?!https?:)([^)\s]+)\)/g)
      .filter((link) => {
        const [path, anchor] = link.split("#");
        const target = path ? join(dirname(page), path) : page;
        return !exists(target) || (anchor && !anchorsOf(target).includes(anchor));
      })
      .map((link) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});

test("the README links to every page", () => {
  expect(pages.slice(1).filter((page) => !prose("README.md").includes(`](${page})`))).toEqual([]);
});

test("the maintainers' pages name only files and folders that exist", () => {
  const missing = pages
    .filter((page) => /architecture|maintainers/.test(page))
    .flatMap((page) => found(page, /`([a-z][\w./-]*\/(?:[\w.-]+\.(?:tsx?|mjs|md|txt|svg))?)`/g))
    .filter((path) => !exists(path) && !exists(`src/${path}`));
  expect(missing).toEqual([]);
});

test("the source and the Action name only pages that exist", () => {
  const missing = ["action.yml", ...filesIn("src", /\.tsx?$/), ...filesIn("test/bench", /\.ts$/)]
    .flatMap((file) => found(file, /\b(docs\/[\w/-]+\.md)/g))
    .filter((path) => !exists(path));
  expect(missing).toEqual([]);
});
