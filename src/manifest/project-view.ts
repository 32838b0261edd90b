import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Bytes, toBuffer } from "../base/bytes.js";
import { Project } from "./project.js";

/** Files of a project by path. No bytes means that the file does not exist. */
export type ProjectFiles = ReadonlyMap<string, Bytes | undefined>;

/** A project in which some files are read from other places, such as a revision of the host. It is never written to. */
export class ProjectView extends Project {
  constructor(
    root: string,
    readonly places: ReadonlyMap<string, string>,
  ) {
    super(root);
  }

  override path(file: string): string {
    return this.places.get(file) ?? super.path(file);
  }

  override names(): string[] {
    const own = [...this.places.keys()].flatMap((file) => /^manifests\/([^/]+)\.ya?ml$/.exec(file)?.[1] ?? []);
    return [...new Set([...super.names(), ...own])];
  }
}

/** Gives a project in which these files replace those of `project`. */
export type MakeView = (project: Project, files: ProjectFiles) => ProjectView;

/** Runs `work` with a way to make views, which last until it ends. */
export async function withViews<T>(work: (view: MakeView) => Promise<T>): Promise<T> {
  const folder = fs.mkdtempSync(join(tmpdir(), "patchq-view-"));
  let made = 0;
  const view: MakeView = (project, files) => {
    const places = new Map(project instanceof ProjectView ? project.places : []);
    for (const [file, data] of files) {
      const place = join(folder, String(made++));
      if (data !== undefined) fs.writeFileSync(place, toBuffer(data));
      places.set(file, place);
    }
    return new ProjectView(project.root, places);
  };
  try {
    return await work(view);
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}
