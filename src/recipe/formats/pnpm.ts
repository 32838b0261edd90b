import { posix } from "node:path";
import { toText } from "../../base/bytes.js";
import { PatchqError } from "../../base/error.js";
import { digestOf } from "../digest.js";
import type { Format, RecipeFiles } from "../model.js";
import { itemOf, mustOpen, open, outdatedFile, startOf } from "../reading.js";
import { group, matchesIn, type Place, textOf, unread, type Value, written } from "../value.js";
import { rangesOf } from "./npm.js";

/** `patchedDependencies`, in package.json or pnpm-workspace.yaml. pnpm takes one patch for each package. */
export const pnpm: Format = {
  name: "pnpm",
  namesIn: (path, files) =>
    /(^|\/)(package\.json|pnpm-workspace\.yaml)$/.test(path)
      ? [...new Set(entriesIn(path, files).map(({ name }) => name))]
      : [],
  read({ file, package: name }, files) {
    const root = posix.dirname(file);
    const [entry, second] = entriesIn(file, files).filter((one) => one.name === name);
    if (!entry) throw unread(startOf(mustOpen(files, file)), `patchedDependencies does not name ${name}`);
    if (second) throw unread(second.place, `a second version of ${name} is patched`);
    const ranges = rangesOf(files, root, name);
    const exact = /(?:^|@)(\d+\.\d+\.\d+[\w.-]*?)(?:\.patch)?$/d;
    const version = [entry.key, ...ranges, entry.patch].map((value) => group(value, exact)).find(Boolean);
    if (!version) throw unread(entry.place, `nothing says which version of ${name} the patch is for`);
    const item = itemOf(root, entry.patch, entry.place);
    const isCurrent = (lock: string, patch: string): boolean =>
      lock.includes(`${name}@${textOf(version)}`) &&
      (lock.includes(digestOf("sha256", patch)) || lock.includes(base32(digestOf("md5", patch))));
    return {
      origin: { npm: name },
      version,
      versionedFiles: posix.basename(item.path).includes(textOf(version)) ? [item.path] : [],
      mentions: [entry.key, entry.patch, ...ranges],
      folder: posix.dirname(item.path),
      patches: [item],
      listings: [
        {
          items: [item],
          separator: file.endsWith(".json") ? ", " : undefined,
          spell() {
            throw new PatchqError("recipe-unwritable", "pnpm takes one patch for each package", {
              file,
              hint: "put the edits into that patch with: patchq refresh",
            });
          },
        },
      ],
      sums: [],
      outdated: (now) =>
        outdatedFile(now, posix.join(root, "pnpm-lock.yaml"), "pnpm install", (lock) =>
          isCurrent(lock, now.read(item.path)?.replaceAll("\r\n", "\n") ?? ""),
        ),
      fuzz: 0,
    };
  },
};

function entriesIn(file: string, files: RecipeFiles): { name: string; key: Value; patch: Value; place: Place }[] {
  const source = open(files, file);
  const block = /"patchedDependencies"\s*:\s*\{[^}]*|^patchedDependencies:.*(?:\r?\n(?:[ \t#].*)?)*/m.exec(
    source?.text ?? "",
  );
  if (!source || !block) return [];
  const pattern = /(?=["'@\w])(?<=^[ \t]+|[{,][ \t]*)["']?([@\w][^"'\s:]*)["']?[ \t]*:[ \t]*["']?([^"'\s,{]+)["']?/dgm;
  return (matchesIn(source, pattern) as [Place, Place, Place][])
    .filter(([{ start }]) => start > block.index && start < block.index + block[0].length)
    .map(([place, key, patch]) => ({
      name: toText(textOf(written(key)).replace(/(?<=.)@.*/, "")),
      key: written(key),
      patch: written(patch),
      place,
    }));
}

/** pnpm 9 and older record a patch's MD5 in this form. */
function base32(hex: string): string {
  const bits = [...hex].map((digit) => Number.parseInt(digit, 16).toString(2).padStart(4, "0")).join("");
  return (bits.match(/.{1,5}/g) ?? [])
    .map((five) => "abcdefghijklmnopqrstuvwxyz234567"[Number.parseInt(five.padEnd(5, "0"), 2)])
    .join("");
}
