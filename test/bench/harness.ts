import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { cpus, tmpdir, totalmem } from "node:os";
import { join } from "node:path";
import { listFiles } from "../../src/system/files.js";

const BIN = join(import.meta.dirname, "../../dist/bin/patchq.js");

// On Linux, maxRSS starts from the parent's, so the kernel's own mark for this process is read instead. Only Linux tells
// the processor time of a process's children, in hundredths of a second.
const PROBE = `const fs = require("fs");
process.on("exit", () => {
  const own = (name) => (fs.existsSync("/proc/self") ? fs.readFileSync("/proc/self/" + name, "utf8") : "");
  const { maxRSS, userCPUTime, systemCPUTime } = process.resourceUsage();
  const [user = 0, system = 0] = own("stat").split(") ").at(-1).split(" ").slice(13, 15).map(Number);
  const peak = (Number(/VmHWM:\\s*(\\d+)/.exec(own("status"))?.[1] ?? maxRSS) * 1024) / 1e6;
  const processor = (userCPUTime + systemCPUTime) / 1e6 + (user + system) / 100;
  fs.writeFileSync(__dirname + "/usage", JSON.stringify({ peak, processor }));
});`;

export interface Run {
  seconds: number;
  /** The processor time of patchq and of all that it started, in seconds. */
  processor: number;
  /** The resident memory of patchq's own process, in MB. */
  peak: number;
}

/** A scratch folder with its own git configuration and cache, in which commands are timed. */
export class Bench {
  private readonly root = fs.mkdtempSync(join(tmpdir(), "patchq-bench-"));
  private readonly rows: string[] = [];
  readonly env: NodeJS.ProcessEnv = {
    ...process.env,
    GIT_CONFIG_GLOBAL: this.path("gitconfig"),
    PATCHQ_CACHE: this.path("cache"),
  };

  constructor() {
    const config = "[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n[safe]\ndirectory = *\n";
    fs.writeFileSync(this.path("gitconfig"), `${config}[uploadpack]\nallowFilter = true\nallowAnySHA1InWant = true\n`);
    fs.writeFileSync(this.path("probe.cjs"), PROBE);
    // Node reads these certificates at every start, which would hide the time of everything else.
    delete this.env.NODE_EXTRA_CA_CERTS;
  }

  path(name: string) {
    return join(this.root, name);
  }

  has(program: string) {
    return spawnSync(program, ["--version"], { env: this.env }).status === 0;
  }

  git(folder: string, ...args: string[]) {
    return execFileSync("git", args, { cwd: this.path(folder), env: this.env, encoding: "utf8", maxBuffer: 1 << 28 });
  }

  /** In seconds. */
  time(folder: string, program: string, ...args: string[]) {
    return this.timeToExit(0, folder, program, ...args);
  }

  timeToExit(code: number, folder: string, program: string, ...args: string[]) {
    const start = performance.now();
    const { status, stderr } = spawnSync(program, args, { cwd: this.path(folder), env: this.env, maxBuffer: 1 << 28 });
    if (status !== code) throw new Error(`${program} ${args.join(" ")}: exit ${status}, not ${code}\n${stderr}`);
    return (performance.now() - start) / 1000;
  }

  patchq(folder: string, ...args: string[]) {
    return this.patchqToExit(0, folder, ...args);
  }

  patchqToExit(code: number, folder: string, ...args: string[]): Run {
    fs.mkdirSync(this.path(`${folder}/manifests`), { recursive: true });
    const seconds = this.timeToExit(code, folder, process.execPath, "--require", this.path("probe.cjs"), BIN, ...args);
    return { seconds, ...JSON.parse(fs.readFileSync(this.path("usage"), "utf8")) };
  }

  /** Adds the medians of some runs to the table. `peers` are in seconds. */
  row(job: string, runs: Run[], peers: Record<string, number | undefined> = {}) {
    const [seconds, processor] = [median(runs.map((run) => run.seconds)), median(runs.map((run) => run.processor))];
    const others = Object.entries(peers).map(([name, time]) =>
      time === undefined ? `${name}: not installed` : `${name} ${time.toFixed(2)} s (${(seconds / time).toFixed(3)})`,
    );
    const peak = Math.max(...runs.map((run) => run.peak)).toFixed(0);
    this.rows.push(
      `| ${job} | ${seconds.toFixed(2)} s | ${processor.toFixed(2)} s | ${peak} MB | ${others.join("; ")} |`,
    );
    console.error(this.rows.at(-1));
  }

  table() {
    const machine = `${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
    return [
      `${machine}, Node ${process.versions.node}, ${this.git(".", "--version")}`,
      "| Job | Time | Processor time | Memory | Peers (patchq's time over theirs) |",
      "| --- | --- | --- | --- | --- |",
      ...this.rows,
    ].join("\n");
  }

  /** Leaves upstream's objects in the cache, and takes out what replays have found. */
  forgetVerdicts() {
    const repositories = join(String(this.env.PATCHQ_CACHE), "git");
    for (const marks of fs.readdirSync(repositories).map((name) => join(repositories, name, "marks"))) {
      const names = fs.existsSync(marks) ? fs.readdirSync(marks) : [];
      for (const name of names.filter((name) => name.startsWith("verdicts-"))) fs.rmSync(join(marks, name));
    }
  }

  remove(name: string) {
    fs.rmSync(this.path(name), { recursive: true, force: true });
  }

  cleanUp() {
    this.remove(".");
  }
}

export const repeat = <T>(times: number, work: (round: number) => T) =>
  Array.from({ length: times }, (_, round) => work(round));

export const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];

export const folderSize = (folder: string) =>
  listFiles(folder).reduce((sum, file) => sum + fs.statSync(join(folder, file)).size, 0);
