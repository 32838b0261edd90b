import { fromText } from "../../base/bytes.js";
import { isWithin, listPaths } from "../../base/paths.js";
import { shellWord } from "../../base/text.js";
import { Host } from "../../host/host.js";
import type { Session } from "../../session/session.js";

const MOST_NAMED = 100;

/** Warns of those of these files that `git add` in the host would ignore. They are on disk, and relative to the project. */
export async function warnIfHostIgnores(session: Session, paths: readonly string[]): Promise<void> {
  const { project, manifest } = session;
  const host = paths.length > 0 ? await Host.of(project) : undefined;
  if (!host) return;
  const places = new Set(paths.map((path) => (isWithin(path, manifest.folder) ? manifest.folder : path)));
  const ignored = await host.ignoredAmong(paths, [...places]);
  if (ignored.length === 0) return;
  const words = ignored.length > MOST_NAMED ? [...places] : ignored;
  session.warn("host-ignores", `the host's git ignores ${listPaths(ignored.map(fromText))}, which a clone would lack`, {
    hint: `change the ignore rule, or run: git add --force -- ${words.map(shellWord).join(" ")}`,
  });
}
