import fs from "node:fs";
import type { Bytes } from "../base/bytes.js";
import type { Session } from "../session/session.js";
import { Folder } from "../system/folder.js";

/** Tells from sizes, times and inodes what other programs did during a pause, cheaply enough to be asked often. */
export class Watch {
  private readonly pause: string;
  private readonly files = new Map<Bytes, string>();
  private records = "";

  constructor(private readonly session: Session) {
    this.pause = this.stateStamp("pause");
  }

  isSamePause(): boolean {
    return this.stateStamp("pause") === this.pause;
  }

  /** Notes how some files of the tree stand now, and returns those that stood otherwise before. */
  changedFiles(paths: Iterable<Bytes>): Set<Bytes> {
    const disk = new Folder(this.session.workingCopy.worktree.folder);
    const changed = new Set<Bytes>();
    for (const path of paths) {
      const stamp = stampOf(disk.stat(path));
      if (stamp !== this.files.get(path)) changed.add(path);
      this.files.set(path, stamp);
    }
    return changed;
  }

  /** Whether the pause or the choices were written since this was last asked. */
  haveRecordsChanged(): boolean {
    const was = this.records;
    this.records = `${this.stateStamp("pause")} ${this.stateStamp("choices")}`;
    return this.records !== was;
  }

  private stateStamp(file: string): string {
    const { session } = this;
    return stampOf(fs.statSync(session.project.path(session.stateFile(file)), { throwIfNoEntry: false }));
  }
}

function stampOf(stat: fs.Stats | undefined): string {
  return `${stat?.ino} ${stat?.size} ${stat?.mtimeMs}`;
}
