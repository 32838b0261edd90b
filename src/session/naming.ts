import fs from "node:fs";
import { fromText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { userIdentity } from "../git/host.js";
import type { Manifest } from "../manifest/manifest.js";
import type { Project } from "../manifest/project.js";
import type { Description } from "../patch/model.js";
import { unsafeReason } from "../patch/path.js";

/** Gives out names for new patch files that neither the queue nor its folder has. */
export class Namer {
  private readonly taken: Set<string>;
  private number: number;
  private readonly width: number;

  constructor(
    private readonly folder: string | undefined,
    queue: readonly { file: string }[],
    /** The folder as a person would type it from the project's root. */
    private readonly typedFolder = "",
  ) {
    this.taken = new Set(queue.map(({ file }) => file));
    const numbers = queue.flatMap(({ file }) => /^\d+(?=[-_.])/.exec(file)?.[0] ?? []);
    this.number = numbers.reduce((most, digits) => Math.max(most, Number(digits)), 0);
    // A queue that does without numbers goes on that way.
    this.width = queue.length === 0 ? 4 : (numbers.at(-1)?.length ?? 0);
  }

  static of({ project, manifest }: { project: Project; manifest: Manifest }): Namer {
    return new Namer(project.path(manifest.folder), manifest.patches, `${manifest.folder}/`);
  }

  /** As git format-patch would name it. */
  fromSubject(subject: string): string {
    const letters = [...subject.replace(/[^\p{L}\p{N}_]+/gu, "-")].slice(0, 52);
    const slug = letters.join("").replace(/^-|-$/g, "") || "change";
    return this.like(`${this.width > 0 ? `${String(++this.number).padStart(this.width, "0")}-` : ""}${slug}.patch`);
  }

  /** The name itself if it is free, and otherwise with a number added. */
  like(name: string): string {
    let file = name;
    for (let copy = 2; !this.isFree(file); copy++) file = name.replace(/(\.[^./]*)?$/, `-${copy}$1`);
    this.taken.add(file);
    return file;
  }

  /** A name that a person typed, with `.patch` added if it has no ending. */
  exactly(typed: string): string {
    const path = typed.replace(/^(\.\/)+/, "");
    const name = path.startsWith(this.typedFolder) ? path.slice(this.typedFolder.length) : path;
    const file = /\.(patch|diff)$/.test(name) ? name : `${name}.patch`;
    const reason =
      unsafeReason(fromText(file)) ??
      (/\p{Cc}|(^|\/)$/u.test(name) ? "it is empty or holds control characters" : undefined);
    if (reason) throw new PatchqError("usage", `${typed} cannot be a patch's name: ${reason}`);
    if (!this.isFree(file))
      throw new PatchqError("exists", `there is a ${file} already`, { hint: "choose another name" });
    return this.like(file);
  }

  private isFree(file: string): boolean {
    return !this.taken.has(file) && (this.folder === undefined || !fs.existsSync(`${this.folder}/${file}`));
  }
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
    .replace(/^\d+[-_]/, "")
    .replace(/[-_]+/g, " ")
    .trim();
  return words.charAt(0).toUpperCase() + words.slice(1) || file;
}
