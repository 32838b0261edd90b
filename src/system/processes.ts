// Ends a command together with all that it has started.
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { groupBy } from "../base/collections.js";
import { ifPossible, listFolder } from "./files.js";
import { findProgram, IS_WINDOWS } from "./programs.js";

/** Time for a build to delete a half-written file, which it would later take for finished. */
const CLEAN_UP_MS = 300;

/** How to start a command so that its processes can be found again. */
export interface Family {
  detached: boolean;
  /** To add to its environment. */
  mark: Record<string, string>;
  end(pid: number): void;
}

/**
 * A process group is the surest way to find them. Node makes one only together with a new session, where `sudo` and `ssh`
 * cannot ask on the terminal. So where there is a terminal, they are found by descent and by a mark in their environment.
 */
export function newFamily(): Family {
  if (IS_WINDOWS) return { detached: false, mark: {}, end: endOnWindows };
  if (!hasTerminal()) return { detached: true, mark: {}, end: (pid) => endAll(() => [-pid]) };
  // The name differs each time, so that a patchq inside the command does not replace it.
  const name = `PATCHQ_RUN_${randomBytes(8).toString("hex")}`;
  return { detached: false, mark: { [name]: "1" }, end: (pid) => endAll((known) => membersOf([pid, ...known], name)) };
}

function hasTerminal(): boolean {
  const descriptor = ifPossible(() => fs.openSync("/dev/tty", "r"));
  if (descriptor !== undefined) fs.closeSync(descriptor);
  return descriptor !== undefined;
}

function endOnWindows(pid: number): void {
  const taskkill = join(process.env.SystemRoot ?? "C:\\Windows", "System32", "taskkill.exe");
  execaSync(taskkill, ["/pid", String(pid), "/t", "/f"], { reject: false });
}

/** `find` is asked again for the second signal, because a process may start another as it ends. */
function endAll(find: (known: number[]) => number[]): void {
  const asked = find([]).filter((pid) => ifPossible(() => process.kill(pid, "SIGTERM")));
  if (asked.length === 0) return;
  // This blocks, because patchq may be exiting, and then runs no timer.
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, CLEAN_UP_MS);
  for (const pid of find(asked)) ifPossible(() => process.kill(pid, "SIGKILL"));
}

/** A process whose parent has ended is known by its mark, and one that has cleared its environment by its parent. */
function membersOf(known: readonly number[], mark: string): number[] {
  const all = listProcesses(mark);
  const children = groupBy(all, ({ parent }) => parent);
  const members = new Set([...known, ...all.filter(({ isMarked }) => isMarked).map(({ pid }) => pid)]);
  for (const member of members) for (const { pid } of children.get(member) ?? []) members.add(pid);
  return [...members];
}

/** A container for Linux may have no `ps`, and macOS has no /proc. */
function listProcesses(mark: string): { pid: number; parent: number; isMarked: boolean }[] {
  if (process.platform === "linux")
    return listFolder("/proc")
      .filter((name) => /^\d+$/.test(name))
      .map((pid) => {
        const read = (file: string): string =>
          ifPossible(() => fs.readFileSync(`/proc/${pid}/${file}`, "latin1")) ?? "";
        const parent = Number(/^PPid:\s*(\d+)/m.exec(read("status"))?.[1]);
        return { pid: Number(pid), parent, isMarked: read("environ").includes(mark) };
      });
  const ps = findProgram("ps");
  const listing =
    ps && execaSync(ps, ["axeww", "-o", "pid=", "-o", "ppid=", "-o", "command="], { reject: false }).stdout;
  return [...(listing ?? "").matchAll(/^ *(\d+) +(\d+) (.*)/gm)].map(([, pid, parent, rest = ""]) => ({
    pid: Number(pid),
    parent: Number(parent),
    isMarked: rest.includes(mark),
  }));
}
