import { posix } from "node:path";
import type { Problem } from "../../report/schema.js";

// patch-package has no list. It takes the package and the order from names such as `ms+2.1.3+002+words.patch`, and
// skips a file with any other name.

const NAME = /^(.+\+\d+\.\d+\.\d+[^+]*?)(?:\+(\d+)(?:\+[^+]+?)?)?((?:\.dev)?\.patch)$/;

/** The name for a new last patch, if the queue's names are patch-package's. */
export function nextPackageName(files: readonly string[], words: string): string | undefined {
  const [, stem, , ending] = NAME.exec(files.at(-1) ?? "") ?? [];
  if (!stem || !files.every((file) => NAME.test(file))) return undefined;
  const number = 1 + files.reduce((most, file) => Math.max(most, numberOf(file)), files.length);
  return `${stem}+${String(number).padStart(3, "0")}+${words.replace(/\.patch$/, "").replaceAll("+", "-")}${ending}`;
}

/** Every name with the number of its place, if the queue has patch-package's names. */
export function renumberedPackageNames(files: readonly string[]): string[] | undefined {
  const usual = files.map((file) => NAME.exec(file)).find(Boolean);
  if (!usual) return undefined;
  return files.map((file, index) => {
    const [, stem = usual[1], , ending = usual[3]] = NAME.exec(file) ?? [];
    const rest = NAME.test(file) ? file.slice(stem?.length).replace(/^\+\d+\+?/, "") : posix.basename(file);
    const words = rest.replace(/(\.dev)?\.(patch|diff)$/, "").replaceAll("+", "-");
    return `${stem}+${String(index + 1).padStart(3, "0")}${words && `+${words}`}${ending}`;
  });
}

/** A warning if patch-package would skip one of its queue's patches, or apply them in another order. */
export function packageNameOrder(files: readonly string[], tree: string): Problem[] {
  const misnamed = files.find((file, n) => !NAME.test(file) || (n > 0 && numberOf(file) <= numberOf(files[n - 1])));
  if (!misnamed || !files.some((file) => NAME.test(file))) return [];
  const message = `patch-package goes by names, and will not apply ${misnamed} at its place in the queue`;
  const hint = `number the names in the queue's order with: patchq rename ${tree} --renumber`;
  return [{ code: "name-order", message, hint }];
}

function numberOf(file = ""): number {
  return Number(NAME.exec(file)?.[2] ?? 0);
}
