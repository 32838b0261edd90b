import { posix } from "node:path";
import { toText } from "../../base/bytes.js";
import type { Format, Listing, RecipeFiles } from "../model.js";
import { commonFolder, exists, itemOf, mustOpen, nameFrom, open, outdatedFile, startOf } from "../reading.js";
import { group, type Place, textOf, unread, type Value, words, written } from "../value.js";
import { membersOf } from "./npm.js";

/** Yarn's `patch:NAME@npm%3AVERSION#A&B`, wherever package.json has it. */
export const yarn: Format = {
  name: "yarn",
  namesIn: (path, files) =>
    posix.basename(path) === "package.json" ? [...new Set(usesIn(path, files).map(({ name }) => name))] : [],
  read({ file, package: name }, files) {
    const here = posix.dirname(file);
    // `~/` is the root of the workspaces, which has the lock file.
    let root = here;
    while (root !== "." && !files.list(root).includes("yarn.lock")) root = posix.dirname(root);
    const uses = usesIn(file, files).filter((use) => use.name === name);
    const [first] = uses;
    const version = group(first?.value, /^patch:.[^@]*@(?:npm(?:%3A|:))?(\d+\.\d+\.\d+[\w.-]*)#/d);
    if (!first || !version)
      throw unread(first?.place ?? startOf(mustOpen(files, file)), `the patch does not name one version of ${name}`);
    const other = uses.find(({ value }) => textOf(value) !== textOf(first.value));
    if (other) throw unread(other.place, `${name} is patched in a second way`);
    const listings = uses.map(({ value, place }): Listing => {
      const paths = words(group(value, /#(.*?)(?:::|$)/d) ?? [], /[^&]+/g);
      const prefix = /^[~.]\//.exec(textOf(paths[0] ?? []))?.[0] ?? "";
      const base = prefix === "~/" ? root : here;
      const items = paths.map((word) => ({
        ...itemOf(base, group(word, /^(?:[~.]\/)?(.*)/d) ?? word, word),
        heading: place,
      }));
      return {
        items,
        separator: "&",
        spell: ({ path }) => prefix + nameFrom(base, path),
        remains: (text) => /@(?:npm(?:%3A|:))?([^#@]*)#/.exec(text)?.[1] ?? "",
      };
    });
    const patches = listings[0]?.items ?? [];
    const paths = patches.map(({ path }) => path);
    const wanted = textOf(first.value).replace(/^patch:/, "");
    const lockFile = posix.join(root, "yarn.lock");
    return {
      ...{ origin: { npm: name }, version, patches, listings },
      versionedFiles: paths.filter((path) => posix.basename(path).includes(textOf(version))),
      mentions: uses.flatMap(({ key, value }) => [key, value]),
      folder: commonFolder(paths, here),
      sums: [],
      // After its last patch, the package must not be in the lock file as a patched one.
      outdated: (now) =>
        outdatedFile(now, lockFile, "yarn install", (lock) =>
          usesIn(file, now).some((use) => use.name === name)
            ? lock.includes(`@patch:${wanted}:`) || lock.includes(`@patch:${wanted}"`)
            : !lock.includes(`"${name}@patch:${name}@`) && lock.includes(`"${name}@npm:${textOf(version)}"`),
        ),
      hashedIn: (now) => (exists(now, lockFile) ? { file: lockFile, command: "yarn install" } : undefined),
      fuzz: 0,
    };
  },
};

function usesIn(file: string, files: RecipeFiles): { name: string; key: Value; value: Value; place: Place }[] {
  return membersOf(open(files, file)).flatMap(([, key, place]) => {
    const name = /^patch:(.[^@]*)@/.exec(textOf(written(place)))?.[1];
    return name ? [{ name: toText(name), key: written(key), value: written(place), place }] : [];
  });
}
