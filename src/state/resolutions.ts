import type { Bytes } from "../base/bytes.js";
import type { FileChange } from "../base/version.js";
import type { Project } from "../manifest/project.js";
import type { RecordedResolutions } from "../replay/model.js";
import { listFolder } from "../system/files.js";
import type { FileWrite } from "./file-write.js";
import { writeOver } from "./file-write.js";
import { RESOLUTION_FORMAT } from "./formats.js";
import type { Stored } from "./record.js";
import { encodeRecord, readRecord } from "./record.js";

type StoredResolution = Stored<typeof RESOLUTION_FORMAT>;

/** A tree's remembered resolutions, one file each. They are no part of `undo`. */
export class ResolutionStore implements RecordedResolutions {
  private readonly folder: string;

  constructor(
    private readonly project: Project,
    name: string,
  ) {
    this.folder = project.stateFile(name, "resolutions");
  }

  conflict(key: string): Bytes | undefined {
    return this.read(key)?.data;
  }

  patch(key: string): FileChange[] | undefined {
    return this.read(key)?.changes;
  }

  remember(key: string, resolution: StoredResolution): FileWrite[] {
    return writeOver(this.project, `${this.folder}/${key}`, encodeRecord(RESOLUTION_FORMAT, resolution).join(""));
  }

  /** The writes that forget some resolutions, and the patches that those were for. */
  forget(isMeant: (resolution: StoredResolution) => boolean): { files: FileWrite[]; patches: string[] } {
    const meant = listFolder(this.project.path(this.folder)).flatMap((key) => {
      const resolution = /^\w+$/.test(key) ? this.read(key) : undefined;
      return resolution && isMeant(resolution) ? [{ key, patch: resolution.patch }] : [];
    });
    return {
      files: meant.flatMap(({ key }) => writeOver(this.project, `${this.folder}/${key}`, undefined)),
      patches: [...new Set(meant.map(({ patch }) => patch))].sort(),
    };
  }

  protected read(key: string): StoredResolution | undefined {
    return readRecord(RESOLUTION_FORMAT, this.project.path(`${this.folder}/${key}`));
  }
}

/** For a replay that must give the same in every clone. */
export class NoResolutions extends ResolutionStore {
  protected override read(): undefined {
    return undefined;
  }
}

/** A store that notes which resolutions a replay uses. Where it has none of its own, it gives those that are `lent`. */
export class WatchedResolutions extends ResolutionStore {
  readonly used = new Map<string, StoredResolution>();

  constructor(
    project: Project,
    name: string,
    private readonly lent: ReadonlyMap<string, StoredResolution> = new Map(),
  ) {
    super(project, name);
  }

  /** The writes that record the lent resolutions which were used. */
  keepLent(): FileWrite[] {
    return [...this.used].flatMap(([key, one]) => (one === this.lent.get(key) ? this.remember(key, one) : []));
  }

  protected override read(key: string): StoredResolution | undefined {
    const found = super.read(key) ?? this.lent.get(key);
    if (found) this.used.set(key, found);
    return found;
  }
}
