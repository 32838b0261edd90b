import { type Bytes, fromText, toText } from "../base/bytes.js";
import { listPaths } from "../base/paths.js";
import { count, redact, shellWord, shortId } from "../base/text.js";
import { versionId } from "../base/version.js";
import { Host } from "../git/host.js";
import type { UserFiles } from "../git/user-files.js";
import { pathMatcher } from "../project/globs.js";
import { patchFilesIn } from "../project/patch-folder.js";
import { patchLocation } from "../project/queue.js";
import { writesOf } from "../replay/files.js";
import type { Entry } from "../replay/source.js";
import type { Problem, Report, TreeReport } from "../report/schema.js";
import { Folder } from "../system/folder.js";
import { type ManyOptions, readingEach } from "./access.js";
import { queueFiles, warnIfHostIgnores } from "./host-ignores.js";
import { isSettled, type Judgement, judgeAtPin, judgementReport } from "./judge.js";
import { nearPatches } from "./passed-over.js";
import type { Session } from "./session.js";
import { staleness } from "./staleness.js";

const MOST_LISTED = 100;

/** The gate for CI: the queue applies at the pin and is not stale, no patch is unlisted, and committed files match. */
export async function check(options: ManyOptions = {}): Promise<Report> {
  return { version: 1, command: "check", trees: await readingEach(options, checkTree) };
}

async function checkTree(session: Session): Promise<TreeReport> {
  const { mode } = session.manifest;
  await session.queue();
  const judgement = await judgeAtPin(session);
  const applies = isSettled(judgement.outcomes);
  const problems = [
    ...staleness(session),
    ...unlisted(session),
    ...(mode === "submodule" ? await checkGitlink(session) : []),
    ...(mode === "files" && applies ? await checkFiles(session, judgement) : []),
  ];
  await warnOfFolder(session);
  if (session.isPaused())
    session.warn("paused", `an operation on ${session.name} is paused; this is the queue from before it`);
  return {
    ...(await judgementReport(session, judgement, applies && problems.length === 0 ? "judged" : "failed")),
    problems,
  };
}

/** Warns of files that only look like patches, and of the queue's own that a clone would lack. */
export async function warnOfFolder(session: Session): Promise<void> {
  const { project, manifest, warnings } = session;
  const shown = (file: string): string => patchLocation(manifest, file);
  warnings.push(...(await nearPatches({ folder: project.path(manifest.folder), entries: manifest.patches, shown })));
  await warnIfHostIgnores(session, queueFiles(session));
}

export function unlisted({ project, manifest }: Session): Problem[] {
  const listed = new Set(manifest.patches.flatMap(({ file, from }) => (from ? [] : [file])));
  return patchFilesIn(project.path(manifest.folder))
    .filter((file) => !listed.has(file))
    .map((file) => ({
      code: "unlisted-patch",
      message: "this patch file is not in the queue, so it is not applied",
      file: patchLocation(manifest, file),
      hint: `list it in ${manifest.file}, delete it, or end its name with .disabled`,
    }));
}

export async function checkGitlink({ project, manifest, word }: Session): Promise<Problem[]> {
  const { tree, pin, file } = manifest;
  const gitlink = await (await Host.find(project.root))?.gitlink(tree);
  if (gitlink === pin.id) return [];
  const message = gitlink
    ? `the submodule ${tree} is at ${shortId(gitlink)}, and the pin is ${shortId(pin.id)}`
    : `the host has no submodule at ${tree}`;
  const hint = gitlink
    ? `follow the one that moved with: patchq refresh ${word}`
    : `add it with: git submodule add ${shellWord(redact(pin.source))} ${shellWord(tree)}`;
  return [{ code: "gitlink-mismatch", message, file, line: manifest.lineOf("upstream", "commit"), hint }];
}

/** Compares by id, so none of upstream's files but the patched ones are downloaded. */
async function checkFiles(session: Session, { target, outcomes }: Judgement): Promise<Problem[]> {
  const { project, manifest, word } = session;
  const expected = await target.tree.files();
  for (const { path, version } of outcomes.flatMap((outcome) => writesOf(outcome.changes))) {
    if (version) expected.set(path, { mode: version.mode, id: versionId(version) });
    else expected.delete(path);
  }
  if (expected.size > 0 && session.vendored.isEmpty()) {
    const hint = `make them with: patchq apply ${word}, and commit them`;
    return [{ code: "files-differ", message: `${manifest.tree} has none of its files`, file: manifest.file, hint }];
  }
  const host = await Host.find(project.root);
  const faults = await faultsOnDisk(session, expected, host);
  if (host) await warnOfHostRules(session, expected, host);
  const hint = `take it into a patch with: patchq refresh ${word}, or put it right with: patchq apply ${word} --force`;
  const problems = faults.slice(0, MOST_LISTED).map(
    ([path, what]): Problem => ({
      code: "files-differ",
      message: `this file ${what}`,
      file: `${manifest.tree}/${toText(path)}`,
      hint,
    }),
  );
  const more = faults.length - problems.length;
  const rest = { code: "files-differ", message: `and ${count(more, "more file")} in ${manifest.tree}` };
  return more > 0 ? [...problems, rest] : problems;
}

async function faultsOnDisk(
  { project, manifest, vendored }: Session,
  expected: ReadonlyMap<Bytes, Entry>,
  host: Host | undefined,
): Promise<[path: Bytes, what: string][]> {
  const disk = new Folder(project.path(manifest.tree));
  const faults: [Bytes, string][] = [];
  let user: UserFiles | undefined;
  let stored: Map<Bytes, string> | undefined;
  for (const [path, { mode, id }] of expected) {
    if (mode === "160000") continue;
    const found = disk.identify(path);
    if (found && found.id !== id) stored ??= await vendored.storedByHost();
    if (!found) user ??= await vendored.userFiles();
    // A file outside a sparse checkout is judged by what the host would commit.
    if (!found && user?.skipped.has(path) && user.staged.get(path) === id) continue;
    if (!found) faults.push([path, "is missing"]);
    else if (found.id !== id && stored?.get(path) !== id)
      faults.push([path, "differs from what the pin and the queue give"]);
    else if (found.mode !== mode && process.platform !== "win32")
      faults.push([path, `has mode ${found.mode}, not ${mode}`]);
  }
  // Where there is a host, a file that it does not track is build output.
  const present = host ? (await host.tracked(manifest.tree)).map(fromText) : disk.list();
  const isKept = pathMatcher(manifest.keep);
  for (const path of present) {
    if (!expected.has(path) && !isKept(path) && disk.stat(path))
      faults.push([path, "comes from neither upstream, a patch nor `keep`"]);
  }
  return faults;
}

async function warnOfHostRules(session: Session, expected: ReadonlyMap<Bytes, Entry>, host: Host): Promise<void> {
  const { tree } = session.manifest;
  const vendored = (paths: string[]): Bytes[] =>
    paths.map((path) => fromText(path.slice(tree.length + 1))).filter((path) => expected.has(path));
  const ignored = vendored(await host.ignored(tree));
  if (ignored.length > 0) {
    // By name, because forcing the whole folder would add build output too.
    const words = ignored.length > MOST_LISTED ? [tree] : ignored.map((path) => `${tree}/${toText(path)}`);
    const hint = `add them with: git add --force ${words.map(shellWord).join(" ")}`;
    session.warn("host-ignores", `the host's git would leave out ${listPaths(ignored)}`, { hint });
  }
  const converted = vendored(await host.converted(tree));
  if (converted.length > 0) {
    const rule = `${tree}/** -text -ident -filter`;
    const hint = [...expected.keys()].some((path) => /(^|\/)\.gitattributes$/.test(path))
      ? `upstream's .gitattributes overrides the host's, so exclude it in ${session.manifest.file}; then, in .gitattributes, set: ${rule}`
      : `in .gitattributes, set: ${rule}`;
    session.warn("host-converts", `the host's git would change the bytes of ${listPaths(converted)}`, { hint });
  }
}
