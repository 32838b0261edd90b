import fs from "node:fs";
import { basename, dirname, isAbsolute, join, posix, relative, resolve, sep } from "node:path";
import { distance } from "fastest-levenshtein";
import { PatchqError } from "../base/error.js";
import { LIMITS } from "../base/limits.js";
import { foldersAbove, isWithin } from "../base/paths.js";
import { ifExists, ifPossible, listFolder } from "../system/files.js";
import loadYaml from "./load-yaml.cjs";

export const STATE = ".patchq";
export const JOURNAL = `${STATE}/journal`;

/** A folder with manifests in it, or a repository with recipes. Paths given to and by a project are relative to its root, with forward slashes. */
export class Project {
  constructor(readonly root: string) {}

  /** A vendored tree may have a manifests/ of its own, so a folder inside another project's tree is ignored. */
  static find(cwd: string): Project | undefined {
    const found: Project[] = [];
    for (let folder = outsideTrees(resolve(cwd)); ; folder = dirname(folder)) {
      if (ifExists(() => fs.statSync(join(folder, "manifests")).isDirectory())) found.push(new Project(folder));
      if (folder === dirname(folder)) break;
    }
    const own = found.filter((inner, index) => !found.slice(index + 1).some((outer) => outer.vendors(inner.root)));
    // A nearer manifests/ that holds only other files, such as Kubernetes objects, is no project.
    const isForeign = (project: Project): boolean =>
      project.names().length === 0 && listFolder(project.path("manifests")).length > 0;
    return own.find((project) => !isForeign(project)) ?? own[0];
  }

  /** The repository around a folder. It is a project if it has recipes. */
  static host(cwd: string): Project | undefined {
    for (let folder = outsideTrees(resolve(cwd)); ; folder = dirname(folder)) {
      if (fs.existsSync(join(folder, ".git"))) return new Project(folder);
      if (folder === dirname(folder)) return undefined;
    }
  }

  path(file: string): string {
    return join(this.root, file);
  }

  /** Nothing for a path outside the project. */
  relative(path: string): string | undefined {
    const inside = relative(this.root, path).split(sep).join("/");
    return inside === ".." || inside.startsWith("../") || isAbsolute(inside) ? undefined : inside;
  }

  names(): string[] {
    const names = listFolder(this.path("manifests")).flatMap((file) => /^([^.].*)\.ya?ml$/.exec(file)?.[1] ?? []);
    return [...new Set(names)].filter((name) => !isOtherYaml(this.textOf(name)));
  }

  manifestFile(name: string): string {
    const [usual, short] = [`manifests/${name}.yaml`, `manifests/${name}.yml`];
    return !fs.existsSync(this.path(usual)) && fs.existsSync(this.path(short)) ? short : usual;
  }

  stateFile(name: string, file: string): string {
    return `${STATE}/trees/${name}/${file}`;
  }

  /** Refuses a path that a write could follow out of the project. */
  assertWritable(file: string): void {
    const link = foldersAbove(file).find((folder) => ifExists(() => fs.lstatSync(this.path(folder)).isSymbolicLink()));
    if (this.relative(this.path(file)) !== undefined && link === undefined) return;
    const reason = link === undefined ? "it is outside the project" : `${link} is a symlink`;
    throw new PatchqError("unsafe-path", `refusing to write ${file}: ${reason}`);
  }

  /** Where a manifest puts its tree and its patches, even if it is invalid. */
  declaredFolders(name: string): { tree: string; folder: string } {
    const text = this.textOf(name);
    const valueAt = (key: string): string => {
      // After a fault such as git's conflict markers the parser may miss a key, so top-level entries are tried alone too.
      for (const part of [text, ...text.split(/^(?=\S)/m)].filter((one) => one.includes(key))) {
        const value = loadYaml().parseDocument(part, { schema: "failsafe", uniqueKeys: false }).get(key);
        if (typeof value === "string") return value.trim();
      }
      return "";
    };
    const series = valueAt("series");
    const pathAt = (key: string, usual: string): string => posix.normalize(valueAt(key) || usual).replace(/\/$/, "");
    return {
      tree: pathAt("tree", `vendor/${name}`),
      folder: pathAt("folder", series ? posix.dirname(series) : `patches/${name}`),
    };
  }

  private textOf(name: string): string {
    const file = this.path(this.manifestFile(name));
    // A folder further up that happens to be called manifests/ may hold anything.
    const stat = ifPossible(() => fs.statSync(file));
    const source =
      stat?.isFile() && stat.size <= LIMITS.manifestBytes && ifPossible(() => fs.readFileSync(file, "utf8"));
    return source || "";
  }

  private vendors(path: string): boolean {
    const inside = this.relative(path) ?? "";
    return this.names().some((name) => isWithin(inside, this.declaredFolders(name).tree));
  }
}

/** A recipe's tree is a repository of its own at vendor/NAME. From inside one, this gives the host's folder. */
function outsideTrees(cwd: string): string {
  for (let tree = cwd; tree !== dirname(tree); tree = dirname(tree)) {
    const host = dirname(dirname(tree));
    const isTree =
      basename(dirname(tree)) === "vendor" &&
      [join(tree, ".git"), join(host, STATE)].every((path) => fs.existsSync(path));
    if (isTree && !fs.existsSync(join(tree, STATE))) return host;
  }
  return cwd;
}

/**
 * Whether a file in manifests/ is some other tool's. One with a misspelt key or a damaged encoding is not, so that it
 * gets its error. So this looks for words, and needs no valid YAML.
 */
function isOtherYaml(source: string): boolean {
  const text = source.replace(/^\uFEFF|(^| )#.*/gm, "");
  if (/^apiVersion:/m.test(text) && /^kind:/m.test(text)) return !/^upstream:/m.test(text);

  const keys = [...text.matchAll(/(?:^|[\s{,])["']?([\w.-]+)["']?[ \t]*:/g)].map(([, key = ""]) => key.toLowerCase());
  const isOwn = (key: string): boolean =>
    distance(key, "upstream") <= 2 || ["patches", "series", "recipe", "commit", "sha256"].includes(key);
  return keys.length > 0 && !keys.some(isOwn);
}
