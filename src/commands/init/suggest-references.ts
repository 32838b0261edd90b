import { LIMITS } from "../../base/limits.js";
import { Host } from "../../host/host.js";
import { findRuns, placeholdersOf } from "../../manifest/references.js";
import type { Reference } from "../../manifest/schema.js";
import { PLACEHOLDERS } from "../../manifest/schema.js";
import { yamlLines } from "../../manifest/yaml-scalar.js";
import type { Session } from "../../session/session.js";
import { readLimited } from "../../system/files.js";
import { pinValues } from "../../upstream/pin-values.js";

const MOST_SUGGESTED = 12;
const LONGEST_LINE = 300;
/** A lock file is its package manager's to write. With only some of its lines changed, an install fails. */
const NOT_SEARCHED = ["*.patch", "*.diff", "*.md", "*.base", "*.lock", "*[-.]lock.*", "*npm-shrinkwrap.json"];

/** Looks in the host's tracked files for lines that name the pin or the patches, and offers them as `references`. */
export async function suggestReferences(session: Session): Promise<void> {
  const { project, manifest, upstream } = session;
  const host = await Host.of(project);
  if (!host) return;
  const values = await pinValues(manifest.pin, upstream, new Set(PLACEHOLDERS));
  // The longest first, because an archive's URL holds its version.
  const named = Object.entries(values)
    .flatMap(([name, value]) => (value && value.length > 2 ? [{ name, value }] : []))
    .sort((a, b) => b.value.length - a.value.length);
  const patch = manifest.series ? undefined : manifest.patches.at(-1)?.file;
  const strings = [...named.map(({ value }) => value), ...(patch ? [patch] : [])];
  const found = await host.grep(strings, [manifest.tree, "manifests", ...NOT_SEARCHED]);
  const lines = found.filter(({ line }) => line.length <= LONGEST_LINE);

  const lists = lines.flatMap(({ file, line }): Reference[] => {
    const at = patch ? line.indexOf(patch) : -1;
    if (!patch || at < 0) return [];
    const data = readLimited(project.path(file), LIMITS.manifestBytes, file) ?? "";
    // What follows the last patch's name may close the list, or be a comment.
    const [head, tail] = [line.slice(0, at), line.slice(at + patch.length)];
    const ends = [/\s*(#|\/\/|\)).*/, /\s*(#|\/\/).*/, /(?<=^["']?,?)[^"',].*/].map((rest) => tail.replace(rest, ""));
    const texts =
      manifest.patches.length > 1 ? ends.map((end) => `${head}{patch}${end}`) : textsForOnlyPatch(head, tail);
    const text = texts.find((one) => {
      const [run] = findRuns(data, one, manifest.patches);
      // A second string in brackets would need a comma.
      return run && !(/["']$/.test(one) && manifest.patches.length === 1 && /^\s*\]/.test(data.slice(run.end)));
    });
    return text ? [{ file, text }] : [];
  });
  // A short version turns up by chance, so it counts only where the file or the line is about this tree.
  const isAbout = (text: string): boolean => text.toLowerCase().includes(manifest.name.toLowerCase());
  const pins = lines.flatMap(({ file, line }): Reference[] => {
    const text = named.reduce(
      (so, { name, value }) =>
        so.replace(new RegExp(`(?<![\\d.])${value.replace(/\W/g, "\\$&")}(?!\\.?\\d)`, "g"), `{${name}}`),
      line.trim(),
    );
    const names = placeholdersOf(text);
    const isTelling =
      names.some((name) => name !== "version" && name !== "ref") ||
      isAbout(file) ||
      isAbout(line) ||
      lists.some((list) => list.file === file);
    return names.length > 0 && isTelling && !/^(#|\/\/)/.test(text) ? [{ file, text }] : [];
  });
  const references = [...new Map([...pins, ...lists].map((one) => [JSON.stringify(one), one])).values()].slice(
    0,
    MOST_SUGGESTED,
  );
  if (references.length === 0) return;
  const files = [...new Set(references.map(({ file }) => file))].join(", ");
  const hint = [`to have patchq keep that in step, add to ${manifest.file}:`, ...yamlLines("", { references })].join(
    "\n",
  );
  session.warn("references-found", `the pin or the patches are also named in ${files}`, { hint });
}

/**
 * One patch does not show how a second would be listed, and a line such as `P = a.patch` cannot be repeated. So only
 * known forms get a text: a command or `+=` for each patch, a line to itself, and the start of a CMake or Bazel list.
 */
function textsForOnlyPatch(head: string, tail: string): string[] {
  if (/^\s*(patch|git apply|git am)\s|\+=/.test(head)) return [`${head}{patch}${tail.replace(/\s+#.*/, "")}`];
  const start = head.search(/[^\s[]*$/);
  const [lead, path] = [head.slice(0, start), head.slice(start)];
  if (!/^\s*$|\bPATCHES\s+$|\b(set\(|list\(APPEND\s)\s*\w+\s+$|\[\s*$/i.test(lead) || path.includes("=")) return [];
  return [`${lead.replace(/\S/g, " ")}${path}{patch}${/^["']?,?(\s*\\$)?/.exec(tail)?.[0]}`];
}
