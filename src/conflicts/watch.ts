import fs from "node:fs";
import type { Bytes } from "../base/bytes.js";
import type { Session } from "../session/session.js";
import { statSignature } from "../state/stamp.js";
import { Folder } from "../system/folder.js";

/** Tells from sizes, times and inodes what other programs did during a pause, cheaply enough to be asked often. */
export class Watch {
  private readonly pause: string;
  private readonly files = new Map<Bytes, string>();
  private records = "";

  constructor(private readonly session: Session) {
    this.pause = this.stateSignature("pause");
  }

  isSamePause(): boolean {
    return this.stateSignature("pause") === this.pause;
  }

  /** Returns the files that have changed since they were last asked about. */
  changedFiles(paths: Iterable<Bytes>): Set<Bytes> {
    const disk = new Folder(this.session.workingCopy.worktree.folder);
    const changed = new Set<Bytes>();
    for (const path of paths) {
      const signature = statSignature(disk.stat(path));
      if (signature !== this.files.get(path)) changed.add(path);
      this.files.set(path, signature);
    }
    return changed;
  }

  /** Whether the pause or the choices were written since this was last asked. */
  haveRecordsChanged(): boolean {
    const was = this.records;
    this.records = `${this.stateSignature("pause")} ${this.stateSignature("choices")}`;
    return this.records !== was;
  }

  private stateSignature(file: string): string {
    const { session } = this;
    return statSignature(fs.statSync(session.project.path(session.stateFile(file)), { throwIfNoEntry: false }));
  }
}
