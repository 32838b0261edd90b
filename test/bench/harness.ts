import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { listFiles } from "../../src/system/files.js";

const BIN = join(import.meta.dirname, "../../dist/bin/patchq.js");

// On Linux, maxRSS starts from the parent's, so the kernel's own mark for this process is read instead.
const PEAK_PROBE = `const fs = require("fs");
process.on("exit", () => {
  const status = fs.existsSync("/proc/self/status") ? fs.readFileSync("/proc/self/status", "utf8") : "";
  fs.writeFileSync(__dirname + "/peak", /VmHWM:\\s*(\\d+)/.exec(status)?.[1] ?? String(process.resourceUsage().maxRSS));
});`;

/** A scratch folder with its own git configuration and cache, in which commands are timed. */
export class Bench {
  private readonly root = fs.mkdtempSync(join(tmpdir(), "patchq-bench-"));
  readonly env: NodeJS.ProcessEnv = {
    ...process.env,
    GIT_CONFIG_GLOBAL: this.path("gitconfig"),
    PATCHQ_CACHE: this.path("cache"),
  };

  constructor() {
    const config = "[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n[safe]\ndirectory = *\n";
    fs.writeFileSync(this.path("gitconfig"), `${config}[uploadpack]\nallowFilter = true\nallowAnySHA1InWant = true\n`);
    fs.writeFileSync(this.path("probe.cjs"), PEAK_PROBE);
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
    const start = performance.now();
    execFileSync(program, args, { cwd: this.path(folder), env: this.env, stdio: "pipe", maxBuffer: 1 << 28 });
    return (performance.now() - start) / 1000;
  }

  /** `peak` is the resident memory of patchq's own process, in MB. */
  patchq(folder: string, ...args: string[]) {
    fs.mkdirSync(this.path(`${folder}/manifests`), { recursive: true });
    const seconds = this.time(folder, process.execPath, "--require", this.path("probe.cjs"), BIN, ...args);
    return { seconds, peak: (Number(fs.readFileSync(this.path("peak"), "utf8")) * 1024) / 1e6 };
  }

  remove(name: string) {
    fs.rmSync(this.path(name), { recursive: true, force: true });
  }

  cleanUp() {
    this.remove(".");
  }
}

export const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];

export const folderSize = (folder: string) =>
  listFiles(folder).reduce((sum, file) => sum + fs.statSync(join(folder, file)).size, 0);
