import type { Bytes } from "../base/bytes.js";
import { toText } from "../base/bytes.js";
import { listPaths } from "../base/paths.js";
import { count, shellWord } from "../base/text.js";
import { type KeptModes, trueMode } from "../base/version.js";
import { Host } from "../host/host.js";
import { convertedFiles } from "../host/line-ends.js";
import { stagedModes, type UserFiles } from "../host/user-files.js";
import { recordCommand } from "../manifest/hints.js";
import type { TreeEntry } from "../objects/model.js";
import type { Problem } from "../report/schema.js";
import { modesKeptIn, requireHeld } from "../system/file-system.js";
import { Folder } from "../system/folder.js";
import { hiddenFromHost, respellings } from "./host-index.js";
import type { TreeContext } from "./model.js";
import { asDestination, hasNoFiles } from "./on-disk.js";
import { storedByUser, userFilesOf } from "./user-git.js";
import type { WorkingCopy } from "./working-copy.js";

const MOST_LISTED = 100;

/** Compares by id, so none of upstream's files but the patched ones are downloaded. */
export async function checkCommittedFiles(
  workingCopy: WorkingCopy,
  context: TreeContext,
  expected: ReadonlyMap<Bytes, TreeEntry>,
): Promise<Problem[]> {
  const { manifest } = context;
  const word = shellWord(manifest.name);
  if (expected.size > 0 && hasNoFiles(workingCopy)) {
    const hint = `make them with: patchq apply ${word}, and commit them`;
    return [{ code: "files-differ", message: `${manifest.tree} has none of its files`, file: manifest.file, hint }];
  }
  const host = await Host.of(workingCopy.project);
  await requireHeld(asDestination(workingCopy), [], () => [...expected.keys()]);
  const staged = host && (await stagedModes(host, manifest.tree));
  const kept = host ? await host.settings() : modesKeptIn(workingCopy.worktree.folder);
  const disk = new Folder(workingCopy.worktree.folder);
  // Where there is a host, a file that it does not track is build output.
  const present = staged ? [...staged.keys()] : disk.list();
  const isOneFile = ([a, b]: [Bytes, Bytes]): boolean => disk.spelling(a) === disk.spelling(b);
  const respelled = new Map([...respellings(present, expected)].filter(isOneFile));
  const faults = await faultsOnDisk(
    workingCopy,
    expected,
    present.filter((path) => !respelled.has(path)),
    kept,
  );
  const tracked = new Map([...expected].filter(([path]) => staged?.has(path)));
  const hidden = staged ? hiddenFromHost(manifest.tree, tracked, staged, kept, respelled) : [];
  if (host) await warnOfHostRules(context, expected, host);
  const hint = `add it to a patch with: ${recordCommand(manifest)}, or restore it with: patchq apply ${word} --force`;
  const problems = faults.slice(0, MOST_LISTED).map(
    ([path, what]): Problem => ({
      code: "files-differ",
      message: `this file ${what}`,
      file: `${manifest.tree}/${toText(path)}`,
      hint,
    }),
  );
  const more = faults.length - problems.length;
  const rest: Problem = { code: "files-differ", message: `and ${count(more, "more file")} in ${manifest.tree}` };
  return [...problems, ...(more > 0 ? [rest] : []), ...hidden];
}

async function faultsOnDisk(
  workingCopy: WorkingCopy,
  expected: ReadonlyMap<Bytes, TreeEntry>,
  present: readonly Bytes[],
  kept: KeptModes,
): Promise<[path: Bytes, what: string][]> {
  const disk = new Folder(workingCopy.worktree.folder);
  const faults: [Bytes, string][] = [];
  let user: UserFiles | undefined;
  const files = [...expected].flatMap(([path, { mode, id }]) =>
    mode === "160000" ? [] : [{ path, mode, id, found: disk.identify(path, id) }],
  );
  const differing = files.flatMap(({ path, id, found }) => (found && found.id !== id ? [path] : []));
  const stored = differing.length > 0 ? await storedByUser(workingCopy, differing) : undefined;
  for (const { path, mode, id, found } of files) {
    if (!found) user ??= await userFilesOf(workingCopy);
    // A file outside a sparse checkout is compared by what the host would commit.
    if (!found && user?.skipped.has(path) && user.staged.get(path) === id) continue;
    if (!found) faults.push([path, "is missing"]);
    else if (found.id !== id && stored?.get(path) !== id)
      faults.push([path, "differs from what the pin and the queue give"]);
    else if (trueMode(found.mode, mode, kept) !== mode) faults.push([path, `has mode ${found.mode}, not ${mode}`]);
  }
  for (const path of present) {
    if (!expected.has(path) && !workingCopy.isKept(path) && disk.stat(path))
      faults.push([path, "comes from neither upstream, a patch nor `keep`"]);
  }
  return faults;
}

async function warnOfHostRules(
  context: TreeContext,
  expected: ReadonlyMap<Bytes, TreeEntry>,
  host: Host,
): Promise<void> {
  const { tree } = context.manifest;
  const vendored = (paths: Bytes[]): Bytes[] => paths.filter((path) => expected.has(path));
  const ignored = vendored(await host.ignored(tree));
  if (ignored.length > 0) {
    // By name, because forcing the whole folder would add build output too.
    const words = ignored.length > MOST_LISTED ? [tree] : ignored.map((path) => `${tree}/${toText(path)}`);
    const hint = `add them with: git add --force ${words.map(shellWord).join(" ")}`;
    context.warn("host-ignores", `the host's git would leave out ${listPaths(ignored)}`, { hint });
  }
  const converted = vendored(await convertedFiles(host, tree));
  if (converted.length > 0) {
    const rule = `${tree}/** -text -ident -filter`;
    const hint = [...expected.keys()].some((path) => /(^|\/)\.gitattributes$/.test(path))
      ? `upstream's .gitattributes overrides the host's, so exclude it in ${context.manifest.file}; then, in .gitattributes, set: ${rule}`
      : `in .gitattributes, set: ${rule}`;
    context.warn("host-converts", `the host's git would change the bytes of ${listPaths(converted)}`, { hint });
  }
}
