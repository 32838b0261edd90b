// Times patchq beside git, quilt and StGit, on a generated tree or on a repository and queue of your choice:
//   npm run bench -- [--files 20000] [--count 70] [--rounds 3]
//   npm run bench -- --repo URL_OR_PATH --ref REF --patches DIR
import fs from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { generateUpstream } from "./generate.js";
import { Bench, folderSize, median, repeat } from "./harness.js";

const text = { type: "string" } as const;
const { values } = parseArgs({
  options: { repo: text, ref: text, patches: text, files: text, count: text, rounds: text },
});
const bench = new Bench();
const rounds = Number(values.rounds ?? 3);

try {
  const given = values.repo && values.patches;
  const source = given
    ? {
        repo: fs.existsSync(values.repo as string) ? resolve(values.repo as string) : (values.repo as string),
        patches: resolve(values.patches as string),
      }
    : generateUpstream(bench, "generated", Number(values.files ?? 20_000), Number(values.count ?? 70));
  measureQueue(source.repo, source.patches);
  if (!given) measureGrowth();
  console.log(bench.table());
} finally {
  bench.cleanUp();
}

function measureQueue(repo: string, patches: string) {
  // A private copy of upstream takes the made-up bump.
  bench.git(".", "clone", "-q", "--bare", repo, "upstream.git");
  const pin = bench.git("upstream.git", "rev-parse", `${values.ref ?? "HEAD"}^{commit}`).trim();
  bench.git("upstream.git", "branch", "-f", "bench-pin", pin);
  const url = `file://${bench.path("upstream.git")}`;
  const clone = bench.time(".", "git", "clone", "-q", "--depth=1", "--branch=bench-pin", url, "peer");
  const cloneBytes = folderSize(bench.path("peer/.git/objects"));
  fs.writeFileSync(bench.path("peer/.git/info/attributes"), "* -text -eol\n");

  bench.patchq("host", "init", "lib", url, "--ref", pin, "--patches", patches);
  bench.remove("cache");
  const check = bench.patchq("host", "check");
  const share = `${((100 * folderSize(bench.path("cache"))) / cloneBytes).toFixed(1)}% of the clone's bytes`;
  bench.row(`\`check\`, empty cache (downloads ${share})`, [check]);
  bench.remove("cache");
  bench.row("first `apply`, empty cache", [bench.patchq("host", "apply")], { "`git clone --depth 1`": clone });

  // Every tool gets the same, exact patch files.
  bench.patchq("host", "export", "--in-place");
  bench.patchq("host", "export", "--format", "quilt", "--output", bench.path("series"));
  const mails = fs
    .readFileSync(bench.path("series/series"), "utf8")
    .trim()
    .split("\n")
    .map((name) => join(bench.path("series"), name));
  const reset = () => [bench.git("peer", "reset", "-q", "--hard", pin), bench.git("peer", "clean", "-fdxq")];
  bench.env.QUILT_PATCHES = bench.path("series");
  const quilt = bench.has("quilt") ? bench.time("peer", "quilt", "--quiltrc=-", "push", "-aq") : undefined;
  reset();
  const am = bench.time("peer", "git", "am", "-q", "--keep-cr", ...mails);
  let stg: number | undefined;
  if (bench.has("stg")) {
    bench.git("peer", "checkout", "-q", "-b", "stack");
    for (const args of [["init"], ["uncommit", "-n", `${mails.length}`], ["pop", "-a"]])
      bench.time("peer", "stg", ...args);
    stg = bench.time("peer", "stg", "push", "-a");
    bench.git("peer", "checkout", "-q", "bench-pin");
  }
  const warm = repeat(rounds, () => {
    bench.git("host/vendor/lib", "reset", "-q", "--hard", pin);
    return bench.patchq("host", "apply");
  });
  bench.row(`\`apply\` ${mails.length} patches to a pristine checkout`, warm, {
    "`git am`": am,
    "`quilt push -a`": quilt,
    "`stg push -a`": stg,
  });
  const node = median(repeat(9, () => bench.time(".", process.execPath, "-e", "0")));
  bench.row(
    "`apply` with nothing to do",
    repeat(9, () => bench.patchq("host", "apply")),
    { "`node -e 0`": node },
  );

  pushBump(pin);
  const rebase = bench.time("peer", "git", "rebase", "-q", "bump");
  bench.row("`drift`, fetch included", [bench.patchq("host", "drift", "--to", "bump")], { "`git rebase`": rebase });
  bench.row("`rebase`, checkout updated", [bench.patchq("host", "rebase", "--to", "bump")], { "`git rebase`": rebase });
  const [ours, theirs] = ["host/vendor/lib", "peer"].map((folder) => bench.git(folder, "rev-parse", "HEAD^{tree}"));
  if (ours !== theirs) throw new Error("patchq and git rebase made different trees");
}

/** A new first line in every patched file whose top the queue leaves alone. */
function pushBump(pin: string) {
  const top = (name: string) => fs.readFileSync(bench.path(`peer/${name}`), "latin1").slice(0, 200);
  const changed = bench
    .git("peer", "diff", "-z", "--name-only", "--diff-filter=M", pin, "HEAD")
    .split("\0")
    .filter(Boolean);
  const patched = new Map(changed.map((name) => [name, top(name)]));
  bench.git("peer", "checkout", "-q", "-b", "bump", pin);
  for (const name of changed.filter((file) => top(file) === patched.get(file))) {
    fs.writeFileSync(
      bench.path(`peer/${name}`),
      `// bumped\n${fs.readFileSync(bench.path(`peer/${name}`), "latin1")}`,
      "latin1",
    );
  }
  bench.git("peer", "commit", "-qam", "bump", "--allow-empty");
  bench.git("peer", "push", "-q", "origin", "bump");
  bench.git("peer", "checkout", "-q", "bench-pin");
}

function measureGrowth() {
  const [small, large] = [200, 2000].map((count) => {
    const { repo, patches } = generateUpstream(bench, `queue-${count}`, count, count);
    bench.patchq(`host-${count}`, "init", "lib", repo, "--patches", patches);
    bench.patchq(`host-${count}`, "apply");
    return bench.patchq(`host-${count}`, "rebase", "--to", "next");
  });
  bench.row("`rebase` of 2,000 patches, each one rewritten", [large], { "200 patches": small.seconds });
}
