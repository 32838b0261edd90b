import fs from "node:fs";
import { join, posix } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";
import { listFiles } from "../src/system/files.js";

const read = (path) => fs.readFileSync(join(import.meta.dirname, "..", path), "utf8");

const [, table] = read("docs/architecture.md").split(/^## Folders$/m);
const ORDER = [...table.split(/^## /m)[0].matchAll(/^\| `([a-z-]+)` \|/gm)].map(([, folder]) => folder);
const rank = (path) => ORDER.indexOf(path.split("/")[0]);

const sources = listFiles(join(import.meta.dirname, "../src")).filter(
  (path) => /\/.*\.tsx?$/.test(path) && !path.startsWith("tooling/"),
);
const imports = sources.flatMap((file) =>
  ts.preProcessFile(read(`src/${file}`)).importedFiles.map(({ fileName }) => ({ file, name: fileName })),
);

test("the architecture page lists every folder", () => {
  expect(new Set(sources.map((path) => path.split("/")[0]))).toEqual(new Set(ORDER));
});

test("a folder imports only from those above it", () => {
  const upwards = imports.filter(
    ({ file, name }) => name.startsWith(".") && rank(posix.join(posix.dirname(file), name)) > rank(file),
  );
  expect(upwards).toEqual([]);
});

test("the folders above system do no I/O", () => {
  const isIo = /^(node:(fs|child_process|https?|net)|execa|simple-git|got)(\/|$)/;
  expect(imports.filter(({ file, name }) => rank(file) < rank("system") && isIo.test(name))).toEqual([]);
});
