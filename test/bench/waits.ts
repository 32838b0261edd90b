// Times the jobs in which a user waits longest. docs/maintainers/performance.md describes each.
//   npm run bench:waits -- [JOB...] [--ascend CLONE --akg CLONE] [--torch CLONE] [--rounds 5] [--keep]
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { Bench, median, repeat } from "./harness.js";

/** AscendNPU-IR v1.1.0-post2, a later commit of its master, and AKG's patch for the first. */
const REAL = {
  pin: "428ab8fdab46a879c7349caba4cde705bc8c9bb6",
  target: "52f96a130b52fa3d10a236aaa2e1f868f1578b88",
  patch: "8a0f572a7c22497c7602db54ef8fc4cfefb6a627:akg-mlir/third-party/patch/ascendnpu-ir/0001-adapter-akg.patch",
};
/** A commit of llvm/torch-mlir. The queue is 200 of the 700 commits that lead to it. */
const TORCH = "0029fc2e102c6d604696b33eb618116b4957a2e3";
const JOBS: Record<string, () => void> = { backports, bump, line, merge, refresh, releases, status, tarball, trees };

const text = { type: "string" } as const;
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { ascend: text, akg: text, torch: text, rounds: text, keep: { type: "boolean" } },
});
const unknown = positionals.find((name) => !Object.hasOwn(JOBS, name));
if (unknown) throw new Error(`there is no job ${unknown}; choose from ${Object.keys(JOBS).join(", ")}`);
const rounds = Number(values.rounds ?? 5);
const bench = new Bench();
try {
  for (const name of positionals.length > 0 ? positionals : Object.keys(JOBS)) JOBS[name]();
  console.log(bench.table());
} finally {
  if (values.keep) console.error(`The projects are in ${bench.path(".")}`);
  else bench.cleanUp();
}

function backports() {
  if (!values.torch) return console.error("backports: left out, because it needs --torch");
  bench.git(".", "clone", "-q", "--no-checkout", resolve(values.torch), "torch");
  const pin = bench.git("torch", "rev-parse", `${TORCH}~700`).trim();
  const mails = bench
    .git("torch", "format-patch", "-o", bench.path("mails"), `${pin}..${TORCH}~500`)
    .trim()
    .split("\n");
  const patches = mails.map((file) => fs.readFileSync(file, "latin1"));
  declare("backports", "lib", { repo: resolve(values.torch), commit: pin }, patches);
  bench.git("torch", "checkout", "-q", "--detach", pin);
  bench.git("torch", "am", "-q", "--keep-cr", ...mails);
  const peers = { "`git rebase`": bench.time("torch", "git", "rebase", "-q", TORCH) };
  const drift = () => bench.patchqToExit(1, "backports", "drift", "--to", TORCH);
  bench.row("`drift` past 200 backports, empty cache", [drift()], peers);
  bench.forgetVerdicts();
  bench.row("the first `drift` with every object at hand", [drift()], peers);
  bench.patchq("backports", "apply");
  const rebase = (...args: string[]) => bench.patchqToExit(3, "backports", "rebase", "lib", ...args);
  bench.row("`rebase` after that, up to its first pause", [rebase("--to", TORCH)], peers);
  bench.row(
    "`rebase --skip`, up to the next",
    repeat(3, () => rebase("--skip")),
  );
}

/** 200 patches on 10 files of 6,000 lines. One side bumps, which rewrites every patch. The other edits every tenth. */
function merge() {
  const files = (edit: (text: string) => string) =>
    Object.fromEntries(repeat(10, (file) => [sourcePath(file), edit(source(file, 6000))]));
  const upstream = repository("merge", [files((text) => text), files((text) => text.replaceAll("02;", "02 = 1;"))]);
  const patches = repeat(200, (n) => sourcePatch(n % 10, 100 + 300 * Math.floor(n / 10)));
  declare("merge", "lib", upstream, patches);
  const git = (...args: string[]) => bench.git("merge", ...args);
  const commit = (subject: string) => [git("add", "manifests", "patches"), git("commit", "-qm", subject)];
  git("init", "-q", "-b", "main");
  commit("Add the queue");
  git("checkout", "-qb", "edits");
  for (const n of repeat(20, (row) => row * 10 + (row % 10)))
    fs.writeFileSync(bench.path(`merge/patches/lib/${n}.patch`), patches[n].replace("+long", "+short"));
  commit("Edit");
  git("checkout", "-q", "main");
  bench.patchq("merge", "apply");
  bench.patchq("merge", "rebase", "--to", "main");
  commit("Bump");
  git("merge", "-q", "--no-commit", "edits");
  bench.row("`merge` of a bump of 200 patches with edits to 20", [bench.patchq("merge", "merge")]);
}

function bump() {
  if (!values.ascend || !values.akg) return console.error("bump: left out, because it needs --ascend and --akg");
  const [upstream, cwd] = [resolve(values.ascend), resolve(values.akg)];
  const patch = execFileSync("git", ["cat-file", "blob", REAL.patch], { cwd, env: bench.env, encoding: "latin1" });
  declare("bump", "lib", { repo: upstream, commit: REAL.pin }, [patch]);
  bench.git(".", "clone", "-q", "--no-checkout", upstream, "peer");
  bench.git("peer", "checkout", "-q", "--detach", REAL.pin);
  bench.git("peer", "apply", "--index", bench.path("bump/patches/lib/0.patch"));
  bench.git("peer", "commit", "-qm", "patch");
  const drift = () => bench.patchqToExit(1, "bump", "drift", "--to", REAL.target);
  drift();
  const rebases: number[] = [];
  const runs = repeat(rounds, () => {
    rebases.push(bench.timeToExit(1, "peer", "git", "rebase", "--onto", REAL.target, REAL.pin));
    bench.git("peer", "rebase", "--abort");
    return drift();
  });
  bench.row("`drift` of AKG's patch over 2,056 commits", runs, { "`git rebase`": median(rebases) });
}

function line() {
  for (const megabytes of [5, 50]) {
    const name = `line-${megabytes}`;
    const body = repeat(megabytes * 48_000, (n) => `var a${n}=f(${n});`).join("");
    const upstream = repository(name, [{ "m.js": `A;${body}B;\n` }, { "m.js": `A;${body}BB;\n` }]);
    declare(name, "lib", upstream, [`--- a/m.js\n+++ b/m.js\n@@ -1 +1 @@\n-A;${body}B;\n+AA;${body}B;\n`]);
    const apply = bench.patchq(name, "apply").seconds;
    const drift = bench.patchqToExit(1, name, "drift", "--to", "main");
    bench.row(`\`drift\` with a conflict in one line of ${megabytes} MB`, [drift], { "the first `apply`": apply });
  }
}

function refresh() {
  const rows = repeat(4_000_000, (n) => `+${String(n).padStart(8, "0")}, a row of a table that a tool generated\n`);
  const patch = `--- /dev/null\n+++ b/table.txt\n@@ -0,0 +1,${rows.length} @@\n${rows.join("")}`;
  declare("refresh", "lib", repository("refresh", [{ README: "lib\n" }]), [patch]);
  bench.row("`apply` of a 200 MB patch", [bench.patchq("refresh", "apply")]);
  fs.appendFileSync(bench.path("refresh/vendor/lib/table.txt"), "one more row\n");
  bench.row("`refresh` of that patch after an edit", [bench.patchq("refresh", "refresh")]);
}

/** Each release changes one of 200 files, of which the queue patches 5. */
function releases() {
  const first = Object.fromEntries(repeat(200, (file) => [sourcePath(file), source(file)]));
  const later = repeat(800, (n) => ({ [sourcePath(n % 200)]: `${source(n % 200)}/* release ${n + 1} */\n` }));
  const patches = repeat(5, (n) => sourcePatch(n * 41));
  declare("releases", "lib", { ...repository("releases", [first, ...later]), track: "v1.*" }, patches);
  const drift = () => bench.patchq("releases", "drift", "--releases");
  bench.row("`drift --releases` over 800 tags, empty cache", [drift()]);
  bench.row("`drift --releases` over 800 tags", [drift()]);
}

/** The first run compares each tree with its queue; later ones find that nothing has changed. */
function status() {
  const names = repeat(100, (n) => {
    declare("status", `lib${n}`, repository(`status-${n}`, [{ [sourcePath(n)]: source(n) }]), [sourcePatch(n)]);
    return `lib${n}`;
  });
  const askAll = () => names.reduce((sum, name) => sum + bench.time(`status/vendor/${name}`, "git", "status"), 0);
  bench.patchq("status", "apply");
  const peers = { "100 × `git status`": median(repeat(rounds, askAll)) };
  const run = () => bench.patchq("status", "status");
  bench.row("`status` of 100 trees, first run", [run()], peers);
  bench.row("`status` of 100 trees", repeat(rounds, run), peers);
}

/** Each round has a new project and cache. Nothing is deleted in between, since that slows some file systems down. */
function tarball() {
  const noise = (seed: number, bytes: number) =>
    createHash("shake256", { outputLength: bytes }).update(`${seed}`).digest();
  const vocabulary = repeat(3000, (n) => noise(n, 1 + (n % 6)).toString("hex"));
  const words = (seed: number, bytes: number) =>
    Array.from(new Uint16Array(new Uint8Array(noise(seed, 2 * (bytes >> 4))).buffer), (pick, n) => {
      return `${vocabulary[pick % 3000]}${n % 3 === 2 ? ");\n    return value_of(" : ", "}`;
    }).join("");
  const shapes: Record<string, [files: number, content: (n: number) => string | Buffer, endings: string[]]> = {
    "4,000 files of text and 100 of noise": [
      4100,
      (n) => (n % 41 === 0 ? noise(n, 150_000) : words(n, 1000 + ((n * 7919) % 18_000))),
      ["tar.gz", "tar.xz", "zip"],
    ],
    "20,000 small files": [20_000, (n) => words(n, 100 + (n % 1400)), ["tar.gz"]],
    "3 files of 30 MB": [3, (n) => (n === 0 ? noise(n, 30e6) : words(n, 30e6)), ["tar.gz"]],
  };
  for (const [shape, [files, content, endings]] of Object.entries(shapes)) {
    const top = `tarball-${files}`;
    for (let n = 0; n < files; n++) {
      const folder = bench.path(`${top}/d${n % 20}/e${n % 23}`);
      fs.mkdirSync(folder, { recursive: true });
      fs.writeFileSync(`${folder}/f${n}.c`, content(n));
    }
    for (const ending of endings) {
      const archive = bench.path(`${top}.${ending}`);
      const [pack, unpack] = ending === "zip" ? ["zip -qr", "unzip -q"] : ["XZ_OPT=-1 tar -caf", "tar -xf"];
      bench.time(".", "sh", "-c", `${pack} "$0" ${top} && sync`, archive);
      const peers: number[] = [];
      const runs = repeat(rounds, (round) => {
        const name = `${top}-${ending}-${round}`;
        fs.mkdirSync(bench.path(`${name}-peer`));
        peers.push(bench.time(`${name}-peer`, "sh", "-c", `${unpack} "$0" && git init -q && git add -Af`, archive));
        bench.env.PATCHQ_CACHE = bench.path(`${name}-cache`);
        const [init, apply] = [bench.patchq(name, "init", "lib", archive), bench.patchq(name, "apply")];
        const peak = Math.max(init.peak, apply.peak);
        return { seconds: init.seconds + apply.seconds, processor: init.processor + apply.processor, peak };
      });
      bench.row(`\`init\` and \`apply\` of a .${ending} with ${shape}`, runs, {
        [`\`${unpack}\` and \`git add\``]: median(peers),
      });
    }
  }
  bench.env.PATCHQ_CACHE = bench.path("cache");
}

function trees() {
  const repos = repeat(40, (n) => {
    const upstream = repository(`tree-${n}`, [{ [sourcePath(n)]: source(n) }]);
    declare("trees", `lib${n}`, { ...upstream, ref: "v1.0", track: "v1.*" }, [sourcePatch(n)]);
    return upstream.repo;
  });
  const listAll = () => repos.reduce((sum, repo) => sum + bench.time(".", "git", "ls-remote", `file://${repo}`), 0);
  bench.patchq("trees", "drift");
  const runs = repeat(rounds, () => bench.patchq("trees", "drift"));
  bench.row("`drift` of 40 trees with nothing new", runs, { "40 × `git ls-remote`": median(repeat(rounds, listAll)) });
}

/** A repository whose commits, tagged v1.0, v1.1 and so on, each write some files. `commit` is the first. */
function repository(name: string, commits: Record<string, string>[]) {
  const repo = bench.path(`${name}.git`);
  const stream = commits.flatMap((files, n) => [
    `commit refs/heads/main\ncommitter Bench <bench@example.com> ${1_700_000_000 + n} +0000\ndata 7\nchange\n`,
    ...Object.entries(files).map(([path, data]) => `M 100644 inline ${path}\ndata ${data.length}\n${data}\n`),
    `reset refs/tags/v1.${n}\nfrom refs/heads/main\n`,
  ]);
  bench.git(".", "init", "-q", "--bare", "-b", "main", repo);
  execFileSync("git", ["fast-import", "--quiet"], { cwd: repo, env: bench.env, input: stream.join("") });
  return { repo, commit: bench.git(`${name}.git`, "rev-parse", "v1.0").trim() };
}

function declare(project: string, name: string, upstream: { repo: string; [key: string]: string }, patches: string[]) {
  const [manifests, folder] = [bench.path(`${project}/manifests`), bench.path(`${project}/patches/${name}`)];
  for (const each of [manifests, folder]) fs.mkdirSync(each, { recursive: true });
  for (const [n, patch] of patches.entries()) fs.writeFileSync(`${folder}/${n}.patch`, patch, "latin1");
  const keys = Object.entries({ ...upstream, repo: `file://${upstream.repo}` }).map(
    ([key, value]) => `  ${key}: ${JSON.stringify(value)}\n`,
  );
  const list = patches.map((_, n) => `  - ${n}.patch\n`);
  fs.writeFileSync(`${manifests}/${name}.yaml`, ["upstream:\n", ...keys, "patches:\n", ...list].join(""));
}

function sourcePath(file: number) {
  return `d${file % 10}/f${file}.c`;
}

function source(file: number, lines = 300) {
  return repeat(lines, (n) => `int value_${file}_${n + 1};\n`).join("");
}

function sourcePatch(file: number, at = 100) {
  const row = (n: number) => `int value_${file}_${n};\n`;
  const hunk = `@@ -${at - 2},5 +${at - 2},5 @@\n ${row(at - 2)} ${row(at - 1)}-${row(at)}+long value_${file}_${at};\n ${row(at + 1)} ${row(at + 2)}`;
  return `--- a/${sourcePath(file)}\n+++ b/${sourcePath(file)}\n${hunk}`;
}
