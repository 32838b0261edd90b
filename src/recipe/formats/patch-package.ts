import { posix } from "node:path";
import { toText } from "../../base/bytes.js";
import { shellWord } from "../../base/text.js";
import type { Format, Outdated, RecipeAt, RecipeFiles } from "../model.js";
import { mustOpen, outdatedFile, startOf } from "../reading.js";
import { fixed, textOf, unread } from "../value.js";
import { rangesOf } from "./npm.js";

/** patch-package has no list. Names such as `patches/ms+2.1.3+002+words.patch` give the package, its version and the order. */
export const patchPackage: Format = {
  name: "patch-package",
  namesIn: (path, files) =>
    posix.basename(path) === "package.json" ? [...new Set(patchesBeside(path, files).map(({ stem }) => stem))] : [],
  read({ file, package: stem }, files) {
    const root = posix.dirname(file);
    const own = patchesBeside(file, files)
      .filter((one) => one.stem === stem)
      .sort((a, b) => a.number - b.number);
    const asked = /\d+\.\d+\.\d+[\w.-]*$/.exec(textOf(rangesOf(files, root, stem.replace("+", "/"))[0] ?? []))?.[0];
    const version = own[0]?.version ?? asked;
    if (!version || own.some((one) => one.version !== version))
      throw unread(
        startOf(mustOpen(files, own.at(-1)?.path ?? file)),
        `the patches of ${stem} do not name one version`,
      );
    // `a++b` is the b in a's own node_modules.
    const chain = stem.split("++").map((one) => one.replace("+", "/"));
    const name = chain.at(-1) ?? stem;
    const inside = chain.map((one) => `node_modules/${one}`).join("/");
    const strip = 1 + inside.split("/").length;
    const tarball = `/${posix.basename(name)}-${version}.tgz`;
    const update = chain.length > 1 ? `npm update ${name}` : "npm install";
    return {
      origin: { npm: name },
      version: fixed(version),
      versionedFiles: own.map(({ path }) => path),
      mentions: chain.length > 1 ? [] : rangesOf(files, root, name),
      folder: posix.join(root, "patches"),
      patches: own.map(({ path }) => ({ path, strip })),
      listings: [],
      sums: [],
      outdated(now) {
        const stale = (lock: string, command: string, isCurrent: (text: string) => boolean): Outdated[] =>
          outdatedFile(now, posix.join(root, lock), command, isCurrent);
        const ranges = chain.length > 1 ? [] : rangesOf(now, root, name).map(textOf);
        const locked = lockedVersion(now.read(posix.join(root, "package-lock.json")) ?? "", inside);
        // A bot changes package.json and the lock file, and then it is the patches that must follow.
        const isOther = ranges.every((range) => range !== version && /^\d+\.\d+\.\d+[\w.-]*$/.test(range));
        const bumped = isOther && locked !== version && ranges[0];
        const [first] = own;
        if (bumped && first)
          return [{ file: first.path, command: `patchq rebase ${shellWord(stem)} --to ${shellWord(toText(bumped))}` }];
        return [
          ...stale("package-lock.json", update, (text) => (locked ? locked === version : text.includes(tarball))),
          ...stale(
            "yarn.lock",
            "yarn install",
            (text) => text.includes(tarball) || text.includes(`"${name}@npm:${version}"`),
          ),
          ...stale("pnpm-lock.yaml", "pnpm install", (text) =>
            ["@", "/"].some((mark) => text.includes(name + mark + version)),
          ),
        ];
      },
      fuzz: 0,
    };
  },
};

/** A dependency that has no patch, as after its last one was dropped. Its tree can still be opened, and the drop undone. */
export function unpatchedDependency(name: string, files: RecipeFiles): RecipeAt | undefined {
  return rangesOf(files, ".", name.replace("+", "/")).length > 0
    ? { format: patchPackage, file: "package.json", package: name }
    : undefined;
}

const NAME = /^(.+?)\+(\d+\.\d+\.\d+[^+]*?)(?:\+(\d+)(?:\+[^+]+?)?)?(?:\.dev)?\.patch$/;

function patchesBeside(
  file: string,
  files: RecipeFiles,
): { path: string; stem: string; version: string; number: number }[] {
  const folder = posix.join(posix.dirname(file), "patches");
  return files.list(folder).flatMap((name) => {
    const [, stem, version = "", number = 0] = NAME.exec(name) ?? [];
    return stem ? [{ path: `${folder}/${name}`, stem, version, number: Number(number) }] : [];
  });
}

function lockedVersion(lock: string, path: string): string | undefined {
  const at = lock.indexOf(`"${path}": {`);
  return at < 0 ? undefined : /"version": "([^"]*)"/.exec(lock.slice(at, at + 500))?.[1];
}
