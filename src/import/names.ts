import type { Bytes } from "../base/bytes.js";
import { addTo } from "../base/collections.js";
import { baseName, folderOf, foldersAbove } from "../base/paths.js";
import { isWholeFile, type Section } from "./fragment.js";

/** Turns a page's name into a path of the tree. */
type Rule = (name: Bytes) => Bytes;

const MAX_EXTRA_FOLDERS = 8;

/** The tree's paths, and how a page's names relate to them. */
export class TreeNames {
  private readonly files: Set<Bytes>;
  private readonly folders = new Set<Bytes>();
  private readonly byBaseName = new Map<Bytes, Bytes[]>();

  constructor(paths: Bytes[]) {
    this.files = new Set(paths);
    for (const path of paths) {
      addTo(this.byBaseName, baseName(path), path);
      this.addFolders(path);
    }
  }

  /** Whether a row of a page could name a file, with or without extra folders. */
  isFile(name: Bytes): boolean {
    return this.files.has(name) || (!name.includes(" ") && name.includes("/") && this.byBaseName.has(baseName(name)));
  }

  /** The sections, with paths of the tree for names. */
  translate(sections: Section[]): Section[] {
    const rule = this.ruleFor(sections);
    return sections.map((section) => ({
      ...section,
      names: section.names.map(rule),
      newName: section.newName && rule(section.newName),
    }));
  }

  /** One rule for all the names of a page: the folders to drop, or to add, that make the most of them real. */
  private ruleFor(sections: Section[]): Rule {
    const named = sections.filter((section) => section.names.length > 0);
    const existing = named.filter(({ action, fragments }) => action !== "create" && !isWholeFile(fragments));
    const rules = Array.from(
      { length: MAX_EXTRA_FOLDERS + 1 },
      (_, level): Rule =>
        (name) =>
          strip(name, level),
    );
    const best = (among: Section[], test: (path: Bytes) => boolean): Rule | undefined => {
      const scores = rules.map((rule) => among.filter(({ names }) => names.some((name) => test(rule(name)))).length);
      return Math.max(...scores) > 0 ? rules[scores.indexOf(Math.max(...scores))] : undefined;
    };
    return (
      best(existing, (path) => this.files.has(path)) ??
      this.missingFolder(existing) ??
      best(named, (path) => this.folders.has(path.slice(0, Math.max(path.indexOf("/"), 0)))) ??
      ((name) => strip(name, 0))
    );
  }

  /** Notes a file that the page creates, unless a folder has its name or a file stands in its way. */
  claim(path: Bytes, isGone: (path: Bytes) => boolean): boolean {
    if (this.folders.has(path)) return false;
    if (foldersAbove(path).some((folder) => this.files.has(folder) && !isGone(folder))) return false;
    this.files.add(path);
    this.addFolders(path);
    return true;
  }

  /** A diff made inside a folder of the tree. It counts only if just one folder holds all the files. */
  private missingFolder(sections: Section[]): Rule | undefined {
    const [first, ...rest] = new Set(sections.map(({ names }) => strip(names[0] ?? "", 0)));
    if (first === undefined) return undefined;
    const [folder, rival] = (this.byBaseName.get(baseName(first)) ?? [])
      .filter((path) => path.endsWith(`/${first}`))
      .map((path) => path.slice(0, -first.length))
      .filter((prefix) => rest.every((name) => this.files.has(prefix + name)));
    return folder && !rival ? (name) => folder + strip(name, 0) : undefined;
  }

  private addFolders(path: Bytes): void {
    for (let folder = folderOf(path); folder !== "" && !this.folders.has(folder); folder = folderOf(folder)) {
      this.folders.add(folder);
    }
  }
}

function strip(name: Bytes, level: number): Bytes {
  return name
    .split("/")
    .filter((part, index) => part !== "." && (part !== "" || index === 0))
    .slice(level)
    .join("/");
}
