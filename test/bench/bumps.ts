// Replays real version bumps, and compares the results with what the queues' maintainers did:
//   npm run bench:bumps -- LIST.json... [--mirrors DIR] [--queue OWNER/NAME] [--cache DIR] [--resolver COMMAND]
// docs/performance.md describes the list.

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { basename, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { stringify } from "yaml";
import * as z from "zod/mini";
import { drift, type PatchReport, type Report, rebase, status } from "../../src/index.js";
import { type Measured, tables } from "./bump-tables.js";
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
  options: { mirrors: text, queue: text, cache: text, resolver: text },
});
const repository = (name: string) => resolve(values.mirrors ?? ".", name.replace("/", "+"), "repo");
const bench = new Bench();
Object.assign(process.env, bench.env, values.cache && { PATCHQ_CACHE: resolve(values.cache) });

try {
  const lists = new Map<string, Measured[]>();
  for (const file of positionals) {
    const measured: Measured[] = [];
    for (const bump of z.array(bumpSchema).parse(JSON.parse(fs.readFileSync(file, "utf8")))) {
      const result = await measure(bump);
      console.error(`${bump.id}: ${result.unattended}, and with proposals ${result.accepted}`);
      measured.push(result);
    }
    lists.set(basename(file), measured);
  }
  console.log(tables(lists));
} finally {
  bench.cleanUp();
}

async function measure(bump: Bump): Promise<Measured> {
  const options = { cwd: declare(bump), name: "lib", to: bump.new, resolver: values.resolver };
  const { patches, outcome } = onlyTree(await drift({ ...options, failOn: ["conflict", "blocked", "proposed"] }));
  const isDone = onlyTree(await rebase({ ...options, acceptProposals: true })).outcome === "done";
  const treeId = isDone ? (await status(options)).trees[0].treeId : undefined;
  const accepted = isDone ? (treeId === bump.tree ? "same" : "differs") : "stopped";
  const withAnswer = (patch: PatchReport) => ({ ...patch, wasDropped: bump.dropped.includes(patch.file) });
  // With nothing to ask, accepting proposals changes nothing, so one rebase gives both results.
  return { unattended: outcome === "failed" ? "stopped" : accepted, accepted, patches: patches.map(withAnswer) };
}

function onlyTree({ trees: [tree], error }: Report) {
  if (error ?? tree.error) throw new Error((error ?? tree.error)?.message);
  return tree;
}

/** Makes a project with the queue as it was before the bump. */
function declare({ upstream, old, queue = values.queue, before, patches, strip }: Bump): string {
  if (!queue) throw new Error("a bump has no `queue`: name its repository with --queue");
  bench.remove("project");
  for (const folder of ["manifests", "patches/lib"]) fs.mkdirSync(bench.path(`project/${folder}`), { recursive: true });
  bench.git("project", "init", "-q");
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
