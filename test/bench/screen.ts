// Times the built conflict screen from a key to the end of its frame, in a pseudo-terminal, on a file of
// 20,000 lines with 500 conflicts. Run after a build: tsx test/bench/screen.ts [path/to/patchq.js]
import fs from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { remove } from "../../src/system/files.js";
import { VirtualTerminal } from "../../src/tooling/virtual-terminal.js";
import { Repo, scratch } from "../support/git.js";

const [LINES, CONFLICTS, PRESSES] = [20_000, 500, 60];
const END_OF_FRAME = "\x1b[?2026l";
const bin = resolve(process.argv[2] ?? "dist/bin/patchq.js");

const file = (call: string, argument: string) => {
  const line = (n: number) =>
    n % (LINES / CONFLICTS) === 20
      ? `    total_${n} = ${call}(context, table[${n}], ${argument}_${n});\n`
      : `    if (failed(step_${n}(context, table[${n}], options))) return failure(${n});\n`;
  return { "big.c": Array.from({ length: LINES }, (_, n) => line(n)).join("") };
};

const folder = scratch();
const upstream = new Repo(join(folder, "upstream.git"));
const pin = upstream.commit(file("measure", "width"));
const patch = upstream.diff(file("measure", "width"), file("measure", "height"));
const target = upstream.commit(file("estimate", "width"), "Estimate");

for (const [columns, rows] of [
  [80, 24],
  [160, 50],
]) {
  const cwd = join(folder, `${columns}`);
  for (const path of ["manifests", "patches/big"]) fs.mkdirSync(join(cwd, path), { recursive: true });
  fs.writeFileSync(join(cwd, "patches/big/1.patch"), patch);
  const manifest = `upstream:\n  repo: ${upstream.path}\n  commit: ${pin}\npatches:\n  - 1.patch\n`;
  fs.writeFileSync(join(cwd, "manifests/big.yaml"), manifest);
  const env = { PATCHQ_CACHE: join(folder, "cache") };
  const terminal = new VirtualTerminal(process.execPath, [bin, "rebase", "--to", target], { cwd, columns, rows, env });
  await terminal.shows(`conflict 1 of ${CONFLICTS}`);

  console.log(`${columns}x${rows}     median  slowest (ms)`);
  const series = { move: "j", choose: "2", accept: "\r", undo: "z", "all, undo": "Az" };
  for (const [name, keys] of Object.entries(series)) {
    const times: number[] = [];
    for (let press = 0; press < PRESSES; press++) times.push(await timed(terminal, keys[press % keys.length]));
    times.sort((a, b) => a - b);
    const figures = [times[PRESSES / 2], times[PRESSES - 1]].map((time) => time.toFixed(1).padStart(7));
    console.log(`${name.padEnd(10)}${figures.join("  ")}`);
  }
  terminal.pty.write("q");
  await terminal.exited;
}
remove(folder);

async function timed({ pty }: VirtualTerminal, key: string) {
  await sleep(30);
  const start = performance.now();
  await new Promise<void>((done) => {
    let output = "";
    const listener = pty.onData((data) => {
      output += data;
      if (!output.includes(END_OF_FRAME)) return;
      listener.dispose();
      done();
    });
    pty.write(key);
  });
  return performance.now() - start;
}
