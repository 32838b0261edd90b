import { PatchqError } from "../base/error.js";
import { blobId } from "../base/version.js";
import type { ProjectFiles, QueueSource } from "../manifest/queue-source.js";
import type { Session } from "../session/session.js";
import { fileId, ifExists } from "../system/files.js";

/** The hash of each file that an operation read; "" for one that did not exist. */
type Inputs = Record<string, string>;

export function inputsOf({ files }: { files: ProjectFiles }): Inputs {
  return Object.fromEntries([...files].map(([path, data]) => [path, idOf(data)]));
}

export function changedInput({ project, files }: QueueSource, inputs: Inputs = {}): string | undefined {
  const now = (file: string): string =>
    files.has(file) ? idOf(files.get(file)) : (ifExists(() => fileId(project.path(file))) ?? "");
  return Object.keys(inputs).find((file) => now(file) !== inputs[file]);
}

/** The lock keeps other runs out, but not an editor or a `git pull`. */
export function assertUnchanged(session: Session, inputs?: Inputs, source = session.source): void {
  const file = changedInput(source, inputs);
  if (file === undefined) return;
  const hint = session.isPaused()
    ? `put it back as it was, or start over after: patchq resolve ${session.word} --abort`
    : "run the command again";
  throw new PatchqError("queue-changed", "this file has changed since the operation began", { file, hint });
}

function idOf(data: string | undefined): string {
  return data === undefined ? "" : blobId(data);
}
