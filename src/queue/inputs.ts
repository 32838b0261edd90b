import { PatchqError } from "../base/error.js";
import { blobId } from "../base/version.js";
import type { Session } from "../session/session.js";
import { fileId, ifExists } from "../system/files.js";

/** The hash of every file of the project that an operation read; "" for one that did not exist. */
export async function inputsOf(session: Session): Promise<Record<string, string>> {
  const { manifest, baseFile, baseSource } = session;
  const patches = (await session.wholeQueue()).flatMap(({ entry, location, patch }) =>
    entry.from ? [] : [[location, patch.source]],
  );
  const files = [
    [manifest.file, manifest.source],
    [baseFile, baseSource],
    ...(manifest.series ? [[manifest.series, manifest.seriesSource]] : []),
    ...patches,
  ];
  return Object.fromEntries(files.map(([path, data]) => [path, data === undefined ? "" : blobId(data)]));
}

export function changedInput({ project }: Session, inputs: Record<string, string>): string | undefined {
  return Object.keys(inputs).find((file) => (ifExists(() => fileId(project.path(file))) ?? "") !== inputs[file]);
}

/** The lock keeps other runs out, but not an editor or a `git pull`. */
export function assertUnchanged(session: Session, inputs: Record<string, string>): void {
  const file = changedInput(session, inputs);
  if (file !== undefined) {
    const hint = session.isPaused()
      ? `put it back as it was, or start over after: patchq resolve ${session.word} --abort`
      : "run the command again";
    throw new PatchqError("queue-changed", "this file has changed since the operation began", { file, hint });
  }
}
