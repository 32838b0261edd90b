import { createHash } from "node:crypto";
import { Tree } from "../../src/objects/tree.js";

const objects = new Map<string, string>();
const reader = {
  read: async (ids: readonly string[]) => ids.map((id) => objects.get(id) ?? ""),
  prefetch: async () => {},
  sizes: async (ids: readonly string[]) => ids.map((id) => objects.get(id)?.length ?? 0),
};

function store(type: string, data: string) {
  const id = createHash("sha1").update(`${type} ${data.length}\0${data}`, "latin1").digest("hex");
  objects.set(id, data);
  return id;
}

function storeFolder(files: Record<string, string>): string {
  const rows = [...new Set(Object.keys(files).map((path) => path.split("/")[0]))].sort().map((name) => {
    const inside = Object.entries(files).filter(([path]) => path.startsWith(`${name}/`));
    const below = Object.fromEntries(inside.map(([path, data]) => [path.slice(name.length + 1), data]));
    const [mode, id] = name in files ? ["100644", store("blob", files[name])] : ["40000", storeFolder(below)];
    return `${mode} ${name}\0${Buffer.from(id, "hex").toString("latin1")}`;
  });
  return store("tree", rows.join(""));
}

/** A tree of plain files that lives in memory, for tests that need no git. */
export const treeOf = (files: Record<string, string>) => new Tree(reader, storeFolder(files));
