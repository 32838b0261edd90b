import type { Problem } from "../report/schema.js";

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

/** A warning if patch-package would skip one of its queue's patches, or apply them in another order. */
export function packageNameOrder(files: readonly string[], tree: string): Problem[] {
  const stem = files.map((file) => NAME.exec(file)?.[1]).find(Boolean);
  const misnamed = files.find((file, n) => !NAME.test(file) || (n > 0 && numberOf(file) <= numberOf(files[n - 1])));
  if (!stem || !misnamed) return [];
  const message = `patch-package goes by names, and will not apply ${misnamed} at its place in the queue`;
  const hint = `number the names in the queue's order, as in: patchq rename ${tree} PATCH ${stem}+002+words.patch`;
  return [{ code: "name-order", message, hint }];
}

function numberOf(file = ""): number {
  return Number(NAME.exec(file)?.[2] ?? 0);
}
