import fs from "node:fs";
import { fromText } from "../../base/bytes.js";
import { required } from "../../base/collections.js";
import { PatchqError } from "../../base/error.js";
import { folded } from "../../base/names.js";
import { userIdentity } from "../../host/host.js";
import type { Description } from "../../patch/model.js";
import { PACKED_ENDING } from "../../patch/packing.js";
import { unsafeReason } from "../../patch/path.js";
import type { Manifest } from "../manifest.js";
import type { Project } from "../project.js";
import { Numbering, sortsBetween } from "./numbering.js";
import { nextPackageName } from "./package-names.js";

/** Gives out names for new patch files that neither the queue nor its folder has, and that sort in the queue's order. */
export class Namer {
  private readonly files: string[];
  private readonly taken: Set<string>;
  private readonly numbering: Numbering;
  private readonly ending: string;
  /** The patches between which the next new one goes. */
  private previous: string | undefined;
  private next: string | undefined;

  constructor(
    private readonly folder: string | undefined,
    queue: readonly { file: string }[],
    /** The folder as a person would type it from the project's root. */
    private readonly typedFolder = "",
  ) {
    this.files = queue.map(({ file }) => file);
    this.taken = new Set(this.files);
    this.numbering = new Numbering(this.files);
    this.ending = queue.length > 0 && this.files.every((file) => file.endsWith(".diff")) ? ".diff" : ".patch";
    this.previous = this.files.at(-1);
  }

  static of({ project, manifest }: { project: Project; manifest: Manifest }): Namer {
    return new Namer(project.path(manifest.folder), manifest.patches, `${manifest.folder}/`);
  }

  /** The next names are for patches that go after this one. At first, they are for the end of the queue. */
  after(file: string | undefined): this {
    const at = file === undefined ? -1 : this.files.indexOf(file);
    if (at >= 0) [this.previous, this.next] = [file, this.files[at + 1]];
    return this;
  }

  /** As git format-patch would name it. */
  fromSubject(subject: string): string {
    const letters = [...subject.replace(/[^\p{L}\p{N}_]+/gu, "-")].slice(0, 52);
    const name = (letters.join("").replace(/^-|-$/g, "") || "change") + this.ending;
    return this.forPackage(name) ?? (this.numbering.isUsed ? this.numbered(name) : this.unique(name));
  }

  /** The name, with another number if the queue's names have one and it would sort elsewhere. */
  inOrder(name: string): string {
    const { numbering, previous, next } = this;
    const fits = numbering.hasNumber(name) && sortsBetween(previous, name, next) && this.isFree(name);
    return fits || !numbering.hasWords ? this.unique(name) : this.numbered(name.replace(/^\d+[-_]/, ""));
  }

  /** A name for a part of this patch, which goes directly after it. */
  like(name: string): string {
    if (!this.numbering.hasWords || !this.numbering.hasNumber(name)) return this.unique(name);
    return this.after(name).numbered(withSuffix(this.numbering.withoutNumber(name), 2));
  }

  /** The name itself if it is free, and otherwise with a number at its end. */
  unique(name: string): string {
    let file = name;
    for (let copy = 2; !this.isFree(file); copy++) file = withSuffix(name, copy);
    this.taken.add(file);
    this.numbering.record(file);
    this.previous = file;
    return file;
  }

  /** A name that a person typed for a new patch. Bare words get a number where the queue's names have one. */
  completed(typed: string): string {
    const isBare = !/^\d+(?:$|[-_])|\/|\.(patch|diff)$/.test(typed) && !this.numbering.hasNumber(typed);
    const forPackage = isBare && !typed.includes("+") ? this.forPackage(this.checked(typed)) : undefined;
    return forPackage ?? (isBare && this.numbering.hasWords ? this.numbered(this.checked(typed)) : this.exactly(typed));
  }

  /** A name that a person typed, with the queue's ending added if it has none. It may respell the name that it `replaces`. */
  exactly(typed: string, replaces?: string): string {
    const packed = PACKED_ENDING.exec(replaces ?? "")?.[0];
    const file =
      packed && typed.endsWith(packed) ? this.checked(typed.slice(0, -packed.length)) + packed : this.checked(typed);
    if (replaces !== undefined && replaces !== file) this.taken.delete(replaces);
    if (!this.isFree(file))
      throw new PatchqError("exists", `there is a ${this.twinOf(file) ?? file} already`, {
        hint: "choose another name, which differs in more than case",
      });
    return this.unique(file);
  }

  private checked(typed: string): string {
    const path = typed.replace(/^(\.\/)+/, "");
    const name = path.startsWith(this.typedFolder) ? path.slice(this.typedFolder.length) : path;
    const file = /\.(patch|diff)$/.test(name) ? name : name + this.ending;
    const reason =
      unsafeReason(fromText(file)) ??
      (/\p{Cc}|(^|\/)$/u.test(name) ? "it is empty or holds control characters" : undefined);
    if (reason) throw new PatchqError("usage", `${typed} cannot be a patch's name: ${reason}`);
    return file;
  }

  private forPackage(words: string): string | undefined {
    const name = nextPackageName([...this.taken], words);
    return name && this.unique(name);
  }

  private numbered(words: string): string {
    const names = this.numbering.namesFor(words, this.previous, this.next);
    return this.unique(names.find((name) => this.isFree(name)) ?? required(names[0]));
  }

  private isFree(file: string): boolean {
    return this.twinOf(file) === undefined && (this.folder === undefined || !fs.existsSync(`${this.folder}/${file}`));
  }

  /** Names that differ only in case would be one file in a clone on macOS or Windows. */
  private twinOf(file: string): string | undefined {
    const key = folded(fromText(file));
    return [...this.taken].find((other) => folded(fromText(other)) === key);
  }
}

function withSuffix(name: string, copy: number): string {
  return name.replace(/(\.[^./]*)?$/, `-${copy}$1`);
}

/** The description of a patch that the user writes now. The message's first line is its subject. */
export async function describeNew(project: Project, message: string): Promise<Description> {
  const minutes = -new Date().getTimezoneOffset();
  const zone = `${minutes < 0 ? "-" : "+"}${String(Math.floor(Math.abs(minutes) / 60) * 100 + (Math.abs(minutes) % 60)).padStart(4, "0")}`;
  return {
    ...splitMessage(message),
    author: await userIdentity(project.root),
    date: `${Math.floor(Date.now() / 1000)} ${zone}`,
  };
}

/** A mail and a commit need an author. Where a patch names none, it is the user, if git knows them. */
export async function credited(project: Project, descriptions: readonly Description[]): Promise<Description[]> {
  const user = descriptions.every(({ author }) => author) ? undefined : await userIdentity(project.root);
  return descriptions.map((description) => ({ ...description, author: description.author ?? user }));
}

export function splitMessage(message: string): Pick<Description, "subject" | "body"> {
  const [subject = "", ...rest] = message.trim().split(/\r?\n/);
  if (subject === "") throw new PatchqError("usage", "the message is empty", { hint: "give one with: -m TEXT" });
  return { subject, body: rest.join("\n").trim() };
}

/** "0003-fix-the-build.patch" says "Fix the build". */
export function subjectFromName(file: string): string {
  const words = file
    .replace(/^.*\/|\.\w+$/g, "")
    .replace(/^(?:\d+|\d{3,}[a-z]{1,2})[-_]/, "")
    .replace(/[-_]+/g, " ")
    .trim();
  return words.charAt(0).toUpperCase() + words.slice(1) || file;
}
