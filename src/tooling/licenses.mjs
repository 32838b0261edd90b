// The licence notices that ship with the bundle.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** Holds NAME.txt for each package that is published without a licence file. */
const SUPPLIED = "src/tooling/licenses";

/** The licence of every package that these source files belong to. Throws if one has no text. */
export function licenseNotices(files) {
  const folders = files.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []);
  return [...new Set(folders)]
    .sort()
    .map(noticeOf)
    .join(`\n\n${"-".repeat(72)}\n\n`);
}

function noticeOf(folder) {
  const { name, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const supplied = `${SUPPLIED}/${name.replace("/", "+")}.txt`;
  const own = readdirSync(folder).filter((file) => /^(licen[cs]e|copying)/i.test(file));
  const texts = [...own.map((file) => join(folder, file)), supplied]
    .filter((file) => existsSync(file))
    .map((file) => readFileSync(file, "utf8").trim())
    .filter(Boolean);
  if (texts.length === 0) throw new Error(`${name} is bundled and has no licence text: put it in ${supplied}`);
  return [`${name} (${license})`, ...texts].join("\n\n");
}
