import fs from "node:fs";
import { type Bytes, toText } from "../base/bytes.js";
import { sure } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { isText, type Version, versionId } from "../base/version.js";
import type { Relocation } from "../merge/model.js";
import { type Pause, readChoices, readPause } from "../project/plan.js";
import { encodeRecord } from "../project/record.js";
import { saveCopies } from "../project/saved.js";
import type { Draft, FileConflict, LineConflict, Verdict, Write } from "../replay/model.js";
import { relocated } from "../replay/workbench.js";
import { writeAtomic } from "../system/files.js";
import { Folder } from "../system/folder.js";
import { leftoverMarker } from "./markers.js";
import { orphanOf, pathsInDispute } from "./pause.js";
import type { Session } from "./session.js";
import { CHOICES, type Choice, cutIntoSlots, textOf } from "./slots.js";

/** Whether to drop the whole patch: `upstream` and `proposal` drop it, and `patch` keeps it. */
export interface Question extends Verdict {
  kind: "question";
}

/** One thing that a person is asked, and how it stands. */
export interface Entry {
  /** From 1, in the order shown. */
  number: number;
  conflict: LineConflict | FileConflict | Question;
  /** `edited` is a person's own answer. */
  state: Choice | "edited";
  /** For a conflict over lines: what stands in its place now. */
  text?: Bytes;
}

/** An entry's state in full, to return to. */
export interface Memento extends Pick<Entry, "number" | "state" | "text"> {
  files?: Write[];
}

interface Sheet {
  draft: Draft;
  texts: Bytes[];
  /** The entries in this file, by the index of their piece. */
  entries: Map<number, Entry>;
}

/**
 * The paused patch's conflicts. Answers live in the tree's files, where any editor can change them too, and
 * each is on disk before `choose` returns. Only what files cannot show is kept beside them.
 */
export class Conflicts {
  readonly pause: Pause;
  readonly entries: Entry[] = [];
  private readonly sheets = new Map<Bytes, Sheet>();
  private readonly pieceOf = new Map<Entry, number>();
  private choices: Record<string, string> = {};
  private readonly pauseFile: string;
  private readonly pauseId: string;

  constructor(readonly session: Session) {
    const pause = readPause(session.project, session.name);
    if (!pause) throw new PatchqError("not-paused", `nothing is paused for ${session.name}`);
    this.pause = pause;
    this.pauseFile = session.project.path(session.stateFile("pause"));
    this.pauseId = this.identifyPause();
    const add = (conflict: Entry["conflict"]): Entry => {
      this.entries.push({ number: this.entries.length + 1, conflict, state: "open" });
      return sure(this.entries.at(-1));
    };
    if (pause.verdict) add({ ...pause.verdict, kind: "question" });
    for (const conflict of pause.fileConflicts) add(conflict);
    for (const draft of pause.drafts) this.sheets.set(draft.path, { draft, texts: [], entries: new Map() });
    for (const wantsSites of [false, true]) {
      for (const sheet of this.sheets.values()) {
        for (const [index, piece] of sheet.draft.pieces.entries()) {
          if (typeof piece === "string" || (piece.kind === "site") !== wantsSites) continue;
          const entry = add(piece);
          sheet.entries.set(index, entry);
          this.pieceOf.set(entry, index);
        }
      }
    }
    this.sync();
  }

  /** The entries that keep the operation from going on. Sweep sites and the question may be left open. */
  blocking(): Entry[] {
    return this.entries.filter(
      ({ conflict, state }) => state === "open" && conflict.kind !== "site" && conflict.kind !== "question",
    );
  }

  isDropped(): boolean {
    return this.entries.some(
      ({ conflict, state }) => conflict.kind === "question" && (state === "upstream" || state === "proposal"),
    );
  }

  offers({ conflict }: Entry): Choice[] {
    if (conflict.kind === "question")
      return ["upstream", "patch", ...(conflict.status === "proposed" ? ["proposal" as const] : []), "open"];
    if (conflict.kind !== "file")
      return CHOICES.filter((choice) => textOf(conflict, choice, this.pause.labels) !== undefined);
    return [
      "upstream",
      ...(conflict.patch.writes.length > 0 ? ["patch" as const] : []),
      ...(conflict.proposal ? ["proposal" as const] : []),
      "open",
    ];
  }

  /** The file's text now, before and after an entry over lines. */
  around(entry: Entry): { before: Bytes; after: Bytes } {
    const [texts, index] = [this.sheetOf(entry)?.texts ?? [], this.pieceOf.get(entry) ?? 0];
    return { before: texts.slice(0, index).join(""), after: texts.slice(index + 1).join("") };
  }

  /** A file with one side in the place of every open conflict, as a merge tool wants it. */
  side(path: Bytes, side: "base" | "upstream" | "patch"): Bytes {
    const sheet = this.sheets.get(path);
    const textAt = (text: Bytes, index: number): Bytes => {
      const { conflict, state } = sheet?.entries.get(index) ?? {};
      return state === "open" && (conflict?.kind === "lines" || conflict?.kind === "misfit")
        ? conflict[side].join("")
        : text;
    };
    return sheet?.texts.map(textAt).join("") ?? "";
  }

  /** Whether a file differs from its draft only in the places of its conflicts. */
  isIntact(path: Bytes): boolean {
    const sheet = this.sheets.get(path);
    return (
      sheet?.draft.pieces.every((piece, index) => typeof piece !== "string" || piece === sheet.texts[index]) ?? false
    );
  }

  /** Takes in what was changed on disk, in some files or all, and says whether anything was. */
  sync(paths: Iterable<Bytes> = this.sheets.keys()): boolean {
    if (this.identifyPause() !== this.pauseId)
      throw new PatchqError("not-paused", "the operation was continued or aborted elsewhere");
    const [disk, before] = [this.disk(), this.entries.map((entry) => entry.state)];
    this.choices = readChoices(this.session.project, this.session.name);
    let isChanged = false;
    for (const sheet of [...paths].flatMap((path) => this.sheets.get(path) ?? [])) {
      const data = disk.read(sheet.draft.path)?.data ?? "";
      if (sheet.texts.length > 0 && data === sheet.texts.join("")) continue;
      isChanged = true;
      sheet.texts = cutIntoSlots(data, sheet.draft, this.pause.labels);
      for (const [index, entry] of sheet.entries) this.setText(entry, sheet.texts[index] ?? "");
    }
    for (const entry of this.entries) {
      if (entry.conflict.kind === "file")
        entry.state = this.chosen(entry) ?? (this.isAsShown(entry.conflict, disk) ? "open" : "edited");
      if (entry.conflict.kind === "question") entry.state = this.chosen(entry) ?? "open";
    }
    return isChanged || this.entries.some((entry, index) => entry.state !== before[index]);
  }

  /** Makes a choice for each entry that offers it, and returns the way back. */
  choose(entries: readonly Entry[], choice: Choice): Memento[] {
    const willing = entries.filter((entry) => this.offers(entry).includes(choice));
    return this.restore(willing.map(({ number }) => ({ number, state: choice })));
  }

  /** Returns entries to earlier states, and returns the way forward again. Writes nothing if it throws. */
  restore(mementos: readonly Memento[]): Memento[] {
    const entries = mementos.map(({ number }) => sure(this.entries[number - 1]));
    this.sync(new Set(entries.flatMap((entry) => this.pathsOf(entry))));
    const disk = this.disk();
    const back = entries.map((entry): Memento => {
      const files =
        entry.conflict.kind === "file"
          ? pathsInDispute(entry.conflict).map((path) => ({ path, version: disk.read(path) }))
          : undefined;
      return { number: entry.number, state: entry.state, text: entry.text, files };
    });
    const texts = new Map<Sheet, Bytes[]>();
    const files = new Map<Bytes, Version | undefined>();
    for (const [index, entry] of entries.entries()) this.stage(entry, sure(mementos[index]), texts, files);
    for (const [sheet, slots] of texts)
      files.set(sheet.draft.path, {
        mode: disk.read(sheet.draft.path)?.mode ?? sheet.draft.mode,
        data: slots.join(""),
      });
    for (const [index, entry] of entries.entries()) this.relocate(entry, sure(mementos[index]).state, files, disk);

    const handmade = entries.filter((entry) => entry.state === "edited").flatMap((entry) => this.pathsOf(entry));
    const { project, name, warnings } = this.session;
    warnings.push(
      ...saveCopies(
        project,
        name,
        "your own answer is",
        [...new Set(handmade)].map((path) => ({ path, version: disk.read(path) })),
      ),
    );
    // The files that receive moved edits were added last and are written first: an edit may be doubled by a kill, but never lost.
    disk.delete([...files].flatMap(([path, version]) => (version ? [] : [path])));
    for (const [path, version] of [...files].reverse()) if (version) disk.write(path, version);
    for (const { number, state } of mementos) this.choices[number] = state;
    writeAtomic(project.path(this.session.stateFile("choices")), encodeRecord(this.choices));
    for (const [sheet, slots] of texts) sheet.texts = slots;
    for (const entry of entries) {
      const sheet = this.sheetOf(entry);
      if (sheet) this.setText(entry, sheet.texts[sure(this.pieceOf.get(entry))] ?? "");
    }
    this.sync(files.keys());
    return back;
  }

  /** Replaces a file, as after a merge tool. */
  write(path: Bytes, data: Bytes): void {
    const disk = this.disk();
    disk.write(path, { mode: disk.read(path)?.mode ?? "100644", data });
    this.sync([path]);
  }

  /** Every file that answering an entry may write. */
  pathsOf({ conflict }: Entry): Bytes[] {
    if (conflict.kind === "question") return [];
    const own = conflict.kind === "file" ? pathsInDispute(conflict) : [conflict.path];
    return [...own, ...(conflict.proposal?.relocations ?? []).map((relocation) => relocation.path)];
  }

  private stage(
    entry: Entry,
    { state, text, files: earlier }: Memento,
    texts: Map<Sheet, Bytes[]>,
    files: Map<Bytes, Version | undefined>,
  ): void {
    const { conflict } = entry;
    if (conflict.kind === "question") return;
    if (conflict.kind === "file") {
      const choice =
        state === "patch" ? conflict.patch : (state === "proposal" && conflict.proposal?.choice) || conflict.upstream;
      const writes = earlier ?? [
        ...conflict.upstream.writes,
        ...(state === "open" ? orphanOf(conflict) : choice.writes),
      ];
      for (const { path, version } of writes) files.set(path, version);
      return;
    }
    const sheet = sure(this.sheetOf(entry));
    const slots = texts.get(sheet) ?? [...sheet.texts];
    slots[sure(this.pieceOf.get(entry))] =
      text ?? (state === "edited" ? "" : sure(textOf(conflict, state, this.pause.labels)));
    texts.set(sheet, slots);
  }

  /** Makes a proposal's edits in other places when it is taken, and takes them back when it is left. */
  private relocate(
    { conflict, state: was }: Entry,
    state: Entry["state"],
    files: Map<Bytes, Version | undefined>,
    disk: Folder,
  ): void {
    if (conflict.kind === "question" || (was === "proposal") === (state === "proposal")) return;
    const forwards = conflict.proposal?.relocations ?? [];
    const backwards = forwards
      .map(({ path, find, replace }): Relocation => ({ path, find: replace, replace: find }))
      .reverse();
    for (const relocation of state === "proposal" ? forwards : backwards) {
      const version = files.get(relocation.path) ?? disk.read(relocation.path);
      const data = isText(version) ? relocated(version.data, relocation) : undefined;
      if (!version || data === undefined) {
        throw new PatchqError(
          "unresolved",
          `the moved lines in ${toText(relocation.path)} have been edited, so this must be done by hand`,
        );
      }
      files.set(relocation.path, { mode: version.mode, data });
    }
  }

  private setText(entry: Entry, text: Bytes): void {
    const conflict = entry.conflict as LineConflict;
    const fits = (choice: Choice): boolean => textOf(conflict, choice, this.pause.labels) === text;
    const chosen = this.chosen(entry);
    // A proposal that also edits elsewhere cannot be told from this text alone.
    const likely = CHOICES.filter((choice) => choice !== "proposal" || !conflict.proposal?.relocations).reverse();
    const isMarked = leftoverMarker(text, [conflict.upstream.join(""), conflict.patch.join("")]) !== undefined;
    entry.text = text;
    entry.state =
      chosen && fits(chosen)
        ? chosen
        : isMarked
          ? "open"
          : ((["open", "upstream", "patch"] as Choice[]).find(fits) ?? likely.find(fits) ?? "edited");
  }

  private chosen({ number }: Entry): Choice | undefined {
    return CHOICES.find((choice) => choice === this.choices[number] && choice !== "open");
  }

  private isAsShown(conflict: FileConflict, disk: Folder): boolean {
    const paths = new Set(pathsInDispute(conflict));
    return this.pause.shown.every(({ path, id }) => {
      const version = paths.has(path) ? disk.read(path) : undefined;
      return (
        !paths.has(path) || (version ? versionId(version) === id : id === undefined || disk.stat(path)?.isDirectory())
      );
    });
  }

  private sheetOf({ conflict }: Entry): Sheet | undefined {
    return conflict.kind === "question" || conflict.kind === "file" ? undefined : this.sheets.get(conflict.path);
  }

  private disk(): Folder {
    return new Folder(this.session.vendored.worktree.folder);
  }

  private identifyPause(): string {
    const stat = fs.statSync(this.pauseFile, { throwIfNoEntry: false });
    return `${stat?.ino} ${stat?.mtimeMs}`;
  }
}
