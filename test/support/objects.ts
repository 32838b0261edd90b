// Writes fixtures as loose objects. `git fast-import` gives the same ids, and takes two processes for each commit.
import { createHash } from "node:crypto";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { deflateSync } from "node:zlib";

/** Path to content, or to [git mode, content]. Content is a byte string; paths are text. */
export type Files = Record<string, string | [string, string]>;

type Folder = Map<string, Folder | [mode: string, id: string]>;

export class ObjectWriter {
  constructor(
    private readonly gitDir: string,
    private readonly hash: string,
  ) {}

  write(type: string, data: string) {
    const object = Buffer.from(`${type} ${data.length}\0${data}`, "latin1");
    const id = createHash(this.hash).update(object).digest("hex");
    const file = join(this.gitDir, "objects", id.slice(0, 2), id.slice(2));
    if (fs.existsSync(file)) return id;
    fs.mkdirSync(dirname(file), { recursive: true });
    fs.writeFileSync(file, deflateSync(object, { level: 1 }));
    return id;
  }

  tree(files: Files) {
    const root: Folder = new Map();
    for (const [path, entry] of Object.entries(files)) {
      const [mode, data] = typeof entry === "string" ? ["100644", entry] : entry;
      const names = Buffer.from(path).toString("latin1").split("/");
      let folder = root;
      for (const name of names.slice(0, -1)) {
        if (!(folder.get(name) instanceof Map)) folder.set(name, new Map());
        folder = folder.get(name) as Folder;
      }
      folder.set(names.at(-1) as string, [mode, mode === "160000" ? data : this.write("blob", data)]);
    }
    return this.folder(root);
  }

  private folder(folder: Folder): string {
    const rows = [...folder].map(([name, entry]) => {
      const [mode, id] = entry instanceof Map ? ["40000", this.folder(entry)] : entry;
      const key = entry instanceof Map ? `${name}/` : name;
      return { key, row: `${mode} ${name}\0${Buffer.from(id, "hex").toString("latin1")}` };
    });
    rows.sort((a, b) => (a.key < b.key ? -1 : 1));
    return this.write("tree", rows.map(({ row }) => row).join(""));
  }
}
