import { toPatchqError } from "../base/error.js";
import { mapWithProgress } from "../base/progress.js";
import { Servers } from "../cache/servers.js";
import type { Project } from "../manifest/project.js";
import { seenRecipe } from "../manifest/recipes/catalog.js";
import type { Problem, TreeReport } from "../report/schema.js";
import { mayLock, withProjectLock } from "../transaction/lock.js";
import type { Options } from "./options.js";
import { repairingCache } from "./repair-cache.js";
import { Session } from "./session.js";
import { chooseTree, chooseTrees, peekManifest, projectOf, readOthersOnce } from "./trees.js";

type Work<T> = (session: Session) => Promise<T>;

/** Runs `work` on a tree as the project's only writer. */
export function writing<T>(project: Project, name: string, options: Options, work: Work<T>): Promise<T> {
  return repairingCache(project, name, options, (watch) =>
    withProjectLock(project, async (notes) => work(watch(await Session.open(project, name, options, notes))), options),
  );
}

/** Runs `work` on a tree's manifest and patches as they are between writers. Makes nothing in the project. */
export async function reading<T>(project: Project, name: string, options: Options, work: Work<T>): Promise<T> {
  const open = async (notes: Problem[] = []): Promise<Session> => {
    const session = await Session.open(project, name, options, notes);
    // A fault in the queue is reported by whoever asks for it.
    session.queue().catch(() => undefined);
    return session;
  };
  return repairingCache(project, name, options, async (watch) =>
    work(watch(await lockedIfPossible(project, options, open))),
  );
}

/** Takes the lock if anyone has ever written here and this user may. */
export async function lockedIfPossible<T>(
  project: Project,
  options: Options,
  work: (notes: Problem[]) => Promise<T>,
): Promise<T> {
  return mayLock(project) ? withProjectLock(project, work, options) : work([]);
}

/** As `writing` and `reading`, on the one tree that is meant. */
export const [writingOne, readingOne] = [onOne(writing), onOne(reading)];

function onOne(access: typeof reading) {
  return <T>(name: string | undefined, options: Options, work: Work<T>): Promise<T> => {
    const project = projectOf(options);
    return access(project, chooseTree(project, name, options), options, work);
  };
}

export interface ManyOptions extends Options {
  names?: string[];
  /** How many trees are worked on at once. */
  jobs?: number;
  /** `I/N`: only the trees of one of N jobs. */
  shard?: string;
}

/** Runs `work` on the trees that are meant, several at once. */
export function readingEach(options: ManyOptions, work: Work<TreeReport>): Promise<TreeReport[]> {
  const project = projectOf(options);
  const names = chooseTrees(project, options.names, options);
  readOthersOnce(project);
  const servers = new Servers(options.jobs ?? DEFAULT_JOBS);
  return mapWithProgress(options.progress, `Checking ${names.length} trees`, names, (name) => {
    const run = (): Promise<TreeReport> => orError(project, name, reading(project, name, options, work));
    return orError(project, name, servers.run(names.length > 1 ? addressOfTree(project, name) : undefined, run));
  });
}

/** More than one server may have, so that a silent one cannot take them all. */
const DEFAULT_JOBS = 8;

/** A tree that cannot be read has no server, and says why when it is opened. */
function addressOfTree(project: Project, name: string): string | undefined {
  try {
    return peekManifest(project, name).pin.source;
  } catch {
    return undefined;
  }
}

/** Works on one tree after another. */
export async function inTurn(
  project: Project,
  names: readonly string[],
  work: (name: string) => Promise<TreeReport>,
): Promise<TreeReport[]> {
  const trees: TreeReport[] = [];
  for (const name of names) trees.push(await orError(project, name, work(name)));
  return trees;
}

/** One tree's error does not keep the others from being checked. */
async function orError(project: Project, name: string, work: Promise<TreeReport>): Promise<TreeReport> {
  try {
    return await work;
  } catch (thrown) {
    const { code, message, details } = toPatchqError(thrown);
    if (code === "interrupted") throw thrown;
    const error = { code, message, ...details };
    return {
      name,
      manifest:
        seenRecipe(project, name)?.at.file ??
        (project.names().includes(name) ? undefined : details.file) ??
        project.manifestFile(name),
      outcome: "error",
      patches: [],
      problems: [],
      warnings: [],
      error,
    };
  }
}
