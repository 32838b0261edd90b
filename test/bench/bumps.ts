// Replays real version bumps, and compares the results with what the queues' maintainers did:
//   npm run bench:bumps -- LIST.json... --mirrors DIR [--queue OWNER/NAME] [--cache DIR] [--only ID,...] [--time]
// docs/maintainers/performance.md describes the list and the options.

import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { basename, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { stringify } from "yaml";
import * as z from "zod/mini";
import { hashOf } from "../../src/base/hash.js";
import { needsPerson } from "../../src/base/status.js";
import { type PatchReport, type RebaseOptions, type Report, rebase, status } from "../../src/index.js";
import { ACCEPT_NAMES, isSafe } from "../../src/replay/accept.js";
import { type Measured, type Result, tables } from "./bump-tables.js";
import { Bench } from "./harness.js";

const bumpSchema = z.object({
  id: z.string(),
  upstream: z.string(),
  old: z.string(),
  new: z.string(),
  queue: z.optional(z.string()),
  before: z.string(),
  patches: z.array(z.string()),
  strip: z.optional(z.nullable(z.number())),
  dropped: z.array(z.string()),
  tree: z.string(),
});
type Bump = z.infer<typeof bumpSchema>;

const text = { type: "string" } as const;
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { mirrors: text, queue: text, cache: text, resolver: text, only: text, time: { type: "boolean" } },
});
const repository = (name: string) => resolve(values.mirrors ?? ".", name.replace("/", "+"), "repo");
const lists = positionals.map(
  (file) => [basename(file), z.array(bumpSchema).parse(JSON.parse(fs.readFileSync(file, "utf8")))] as const,
);
const only = values.only?.split(",");
const unknown = only?.find((id) => !lists.some(([, bumps]) => bumps.some((bump) => bump.id === id)));
if (unknown) throw new Error(`no list has the bump ${unknown}`);

const bench = new Bench();
const kept = values.cache ? resolve(values.cache) : bench.path("kept");
const results = join(kept, values.resolver ? `results-${hashOf(values.resolver)}` : "results");
const resultFile = ({ id }: Bump) => join(results, `${encodeURIComponent(id)}.json`);
fs.mkdirSync(results, { recursive: true });
bench.env.PATCHQ_CACHE = join(kept, "upstreams");
Object.assign(process.env, bench.env);

try {
  for (const bump of lists.flatMap(([, bumps]) => bumps).filter(({ id }) => only?.includes(id) ?? true)) {
    const measured = await measure(bump);
    if (values.time) measured.seconds = time(bump);
    fs.writeFileSync(resultFile(bump), JSON.stringify(measured));
    const { unattended, safe, all, seconds } = measured;
    console.error(`${bump.id}: unattended ${unattended}, safe ${safe}, all ${all}${seconds ? timesOf(seconds) : ""}`);
  }
  const read = (file: string): Measured[] => (fs.existsSync(file) ? [JSON.parse(fs.readFileSync(file, "utf8"))] : []);
  console.log(tables(new Map(lists.map(([name, bumps]) => [name, bumps.map(resultFile).flatMap(read)]))));
} finally {
  bench.cleanUp();
}

/** A run is left out where an earlier one shows its result. */
async function measure(bump: Bump): Promise<Measured> {
  const none = await attempt(bump, {});
  const patches = none.patches.map((patch) => ({ ...patch, wasDropped: bump.dropped.includes(patch.file) }));
  const first = patches.find((patch) => needsPerson(patch.status));
  const { result } = none;
  if (first?.status !== "proposed") return { unattended: result, safe: result, all: result, methods: [], patches };

  const all = await attempt(bump, { acceptProposals: true });
  const methods = [...new Set(all.patches.flatMap(acceptedMethods))];
  const isAllSafe = methods.every((method) => isSafe(method)) && !all.patches.some(({ partial }) => partial);
  const safe = isAllSafe ? all : await attempt(bump, { accept: ["safe"] });
  return { unattended: result, safe: safe.result, all: all.result, methods, patches };
}

function acceptedMethods({ hunks }: PatchReport): string[] {
  return ACCEPT_NAMES.filter((name) => hunks.some(({ status, method }) => method === name && !needsPerson(status)));
}

/** A dry run goes first, because a pause would download and write the whole tree. */
async function attempt(bump: Bump, accepted: RebaseOptions): Promise<{ result: Result; patches: PatchReport[] }> {
  const options = { cwd: declare(bump), name: "lib", to: bump.new, resolver: values.resolver, ...accepted };
  const { outcome, patches } = onlyTree(await rebase({ ...options, dryRun: true }));
  if (outcome === "failed") return { result: "stopped", patches };
  if (onlyTree(await rebase(options)).outcome !== "done") throw new Error(`${bump.id}: the dry run was wrong`);
  return { result: (await status({ cwd: options.cwd })).trees[0].treeId === bump.tree ? "same" : "differs", patches };
}

function onlyTree({ trees: [tree], error }: Report) {
  if (error ?? tree.error) throw new Error((error ?? tree.error)?.message);
  return tree;
}

/**
 * The built `patchq drift`, and `git rebase` in a clone that has the patches as commits. Both have every object at hand.
 * The first `drift` finds no verdict in the cache, and the second finds those of the first.
 */
function time(bump: Bump): Measured["seconds"] {
  const project = declare(bump);
  const drift = () => bench.patchq("project", "drift", "lib", "--to", bump.new, "--fail-on", "none").seconds;
  drift();
  bench.forgetVerdicts();
  const first = drift();
  bench.remove("clone");
  bench.git(".", "clone", "-q", "--shared", "--no-checkout", repository(bump.upstream), "clone");
  // A mirror may lack its largest files, which git then reports and leaves out.
  const inClone = { cwd: bench.path("clone"), env: bench.env };
  fs.writeFileSync(bench.path("clone/.git/info/attributes"), "* -text -eol\n");
  spawnSync("git", ["checkout", "-q", "--detach", bump.old], inClone);
  for (const name of bump.patches.map((path) => basename(path))) {
    const file = join(project, "patches/lib", name);
    // GNU patch refuses some patches with CRLF that patchq takes. Such a bump has no time of git's to compare with.
    const flags = ["-sf", "--no-backup-if-mismatch", `-p${bump.strip ?? 1}`, "-i", file];
    if (spawnSync("patch", flags, inClone).status !== 0) return undefined;
    bench.git("clone", "add", "-Af");
    bench.git("clone", "commit", "-q", "--allow-empty", "-m", name);
  }
  const start = performance.now();
  const { status, stderr } = spawnSync("git", ["rebase", "--onto", bump.new, bump.old], inClone);
  const git = (performance.now() - start) / 1000;
  if (status !== 0 && status !== 1) throw new Error(`${bump.id}: git rebase could not run\n${stderr}`);
  return { first, again: drift(), git };
}

function timesOf({ first, again, git }: NonNullable<Measured["seconds"]>): string {
  const overGit = (seconds: number) => `${seconds.toFixed(2)} s (${(seconds / git).toFixed(2)})`;
  return `; first ${overGit(first)}, again ${overGit(again)}, git ${git.toFixed(2)} s`;
}

/** Makes a project with the queue as it was before the bump. */
function declare({ upstream, old, queue = values.queue, before, patches, strip }: Bump): string {
  if (!queue) throw new Error("a bump has no `queue`: name its repository with --queue");
  bench.remove("project");
  for (const folder of ["manifests", "patches/lib"]) fs.mkdirSync(bench.path(`project/${folder}`), { recursive: true });
  for (const path of patches) {
    const data = execFileSync("git", ["cat-file", "blob", `${before}:${path}`], {
      cwd: repository(queue),
      maxBuffer: 1 << 28,
    });
    fs.writeFileSync(bench.path(`project/patches/lib/${basename(path)}`), data);
  }
  const manifest = {
    upstream: { repo: pathToFileURL(repository(upstream)).href, commit: old },
    patches: patches.map((path) => ({ file: basename(path), strip: strip ?? undefined })),
  };
  fs.writeFileSync(bench.path("project/manifests/lib.yaml"), stringify(manifest));
  return bench.path("project");
}
