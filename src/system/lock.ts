import { AsyncLocalStorage } from "node:async_hooks";
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { hostname } from "node:os";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { callContext } from "./call-context.js";
import { errnoOf, ifExists, ifPossible, listFolder, remove } from "./files.js";

/** A holder on another machine or in another container counts as dead after this long without a heartbeat. */
const FOREIGN_SILENCE_MS = 60_000;

export interface LockEvents {
  /** Called once, when the wait is long enough to notice. `holder` is such as "process 4711". */
  waiting?: (holder: string) => void;
  /** Called when a wait that was announced is over. */
  waited?: () => void;
  /** Called for each child that died holding the lock, with the place that it was writing to. */
  abandoned?: (place: string) => void;
}

/** The holder files of the locks that were held when the current work began. Some may be released by now. */
const inherited = new AsyncLocalStorage<string[]>();
const unreleased = new Set<string>();

/**
 * Runs `work` while holding the lock at `path`; nested calls pass straight through.
 *
 * A lock is a folder with one uniquely named file for each process that holds it. It is taken by
 * renaming a filled folder into place, which fails unless the place is free or empty, and a dead
 * holder is cleared by deleting its own file, so two waiters can never both win. Lock libraries
 * use the lock's age instead, so the run after a kill must wait for a time-out.
 */
export async function withLock<T>(path: string, work: () => Promise<T>, events: LockEvents = {}): Promise<T> {
  callContext().signal?.throwIfAborted();
  if (held().some((holder) => dirname(holder) === path)) return work();
  const holder = await acquire(path, events);
  unreleased.add(holder);
  const heartbeat = setInterval(() => touch(holder), 5000).unref();
  try {
    return await inherited.run([...held(), holder], work);
  } finally {
    unreleased.delete(holder);
    // While the storage is enabled, every promise in the process costs several times as much.
    if (unreleased.size === 0) inherited.disable();
    clearInterval(heartbeat);
    remove(holder);
    removeIfEmpty(path);
  }
}

/** Makes a child process a holder too: if patchq is killed, the next run waits until its git has stopped writing. */
export function shareLocks(pid: number, place = ""): () => void {
  const files = held().map((holder) => join(dirname(holder), holderName(pid)));
  for (const file of files) ifPossible(() => fs.writeFileSync(file, place));
  return () => files.forEach(remove);
}

function held(): string[] {
  return (inherited.getStore() ?? []).filter((holder) => unreleased.has(holder));
}

async function acquire(path: string, events: LockEvents): Promise<string> {
  const name = holderName(process.pid);
  const temporary = `${path}.${name}`;
  let isAnnounced = false;
  fs.mkdirSync(temporary, { recursive: true });
  try {
    fs.writeFileSync(join(temporary, name), "");
    for (let attempt = 0; !tryRename(temporary, path); attempt++) {
      const holders = listFolder(path);
      const living = holders.find((holder) => isAlive(path, holder));
      if (!living && clearDead(path, holders, events) && attempt < 3) continue;
      // Two parts of one command may want the same lock, and the one that has it shows its own progress.
      const isOwn = holders.some((holder) => unreleased.has(join(path, holder)));
      if (living && !isOwn && attempt >= 30 && !isAnnounced) {
        isAnnounced = true;
        const [place, pid] = living.split("+");
        events.waiting?.(
          place === machine() ? `process ${pid}` : "a process on another machine or in another container",
        );
      }
      await sleep(Math.min(5 + attempt * 2, 200));
      callContext().signal?.throwIfAborted();
      touch(join(temporary, name));
    }
  } finally {
    remove(temporary);
    if (isAnnounced) events.waited?.();
  }
  clearDeadWaiters(path);
  return join(path, name);
}

function clearDead(path: string, holders: readonly string[], { abandoned }: LockEvents): boolean {
  for (const holder of holders) {
    const place = ifPossible(() => fs.readFileSync(join(path, holder), "utf8"));
    if (place) abandoned?.(place);
    remove(join(path, holder));
  }
  return removeIfEmpty(path);
}

function touch(file: string): void {
  ifPossible(() => fs.utimesSync(file, new Date(), new Date()));
}

function clearDeadWaiters(path: string): void {
  const prefix = `${basename(path)}.`;
  for (const entry of listFolder(dirname(path))) {
    const holder = entry.slice(prefix.length);
    if (entry.startsWith(prefix) && holder.startsWith(`${machine()}+`) && !isAlive(path, holder)) {
      remove(join(dirname(path), entry));
    }
  }
}

function tryRename(temporary: string, path: string): boolean {
  try {
    fs.renameSync(temporary, path);
    return true;
  } catch (thrown) {
    const isTaken = errnoOf(thrown) === "EPERM" && process.platform === "win32";
    if (isTaken || errnoOf(thrown) === "ENOTEMPTY" || errnoOf(thrown) === "EEXIST") return false;
    throw thrown;
  }
}

function removeIfEmpty(path: string): boolean {
  try {
    fs.rmdirSync(path);
    return true;
  } catch (thrown) {
    return errnoOf(thrown) === "ENOENT";
  }
}

function holderName(pid: number): string {
  return [machine(), pid, processFacts(pid)?.started ?? "", randomUUID().slice(0, 8)].join("+");
}

/** Process ids mean something only on one host and inside one process namespace. */
function machine(): string {
  return `${hostname().slice(0, 64)}${ifPossible(() => fs.readlinkSync("/proc/self/ns/pid")) ?? ""}`.replace(/\W/g, "");
}

function isAlive(path: string, holder: string): boolean {
  const [place, pid, started] = holder.split("+");
  if (place !== machine()) {
    return Date.now() - (ifExists(() => fs.statSync(join(path, holder)).mtimeMs) ?? 0) < FOREIGN_SILENCE_MS;
  }
  const facts = processFacts(Number(pid));
  if (facts) return !facts.zombie && facts.started === started;
  try {
    return process.kill(Number(pid), 0);
  } catch (thrown) {
    return errnoOf(thrown) === "EPERM";
  }
}

/** Linux only. Distinguishes a live holder from a zombie, and from another process with the same id. */
function processFacts(pid: number): { started: string; zombie: boolean } | undefined {
  try {
    const stat = fs.readFileSync(`/proc/${pid}/stat`, "latin1");
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return { started: fields[19] ?? "", zombie: fields[0] === "Z" };
  } catch {
    return undefined;
  }
}
