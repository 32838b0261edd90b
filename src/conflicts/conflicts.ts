import type { Bytes } from "../base/bytes.js";
import { getOrCreate, required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { type FileChange, type FileVersion, versionId } from "../base/version.js";
import { balanceCheck } from "../queue/unbalanced.js";
import type { AppliedPatch, Write } from "../replay/model.js";
import { messageOf } from "../report/outcomes.js";
import type { Evidence, Problem } from "../report/schema.js";
import type { Session } from "../session/session.js";
import { type Pause, readChoices, readPause } from "../state/pause.js";
import { readPlan } from "../state/plan.js";
import { Folder } from "../system/folder.js";
import { finishAnswer, writeAnswer } from "./answer.js";
import { ADDED, notedPaths, WHOLE_PATCH, WRITTEN } from "./choice-keys.js";
import type { Declaration } from "./declaring.js";
import { fileState, mergedFileState, pathsInDispute, writesFor } from "./file-conflict.js";
import { FileOnDisk, type Margin } from "./file-on-disk.js";
import { openText } from "./markers.js";
import { readMergedParts } from "./merged-hunks.js";
import type { Entry, LineRegion, RegionFile } from "./model.js";
import { CHOICES, type Choice, isOffered, textOf } from "./regions.js";
import { relocate } from "./relocate.js";
import { Watch } from "./watch.js";

/** An entry's full state, for undo. */
export interface SavedAnswer extends Pick<Entry, "number" | "state" | "text"> {
  files?: Write[];
  /** The proposal was taken, with its edits in other places, whatever was typed over it since. */
  hasProposal?: boolean;
}

interface Staged {
  regions: Bytes[];
  data: Bytes;
}

/**
 * The paused patch's conflicts. Answers live in the tree's files, where any editor can change them too, and
 * each is on disk before `choose` returns. Only what files cannot show is kept beside them.
 */
export class Conflicts {
  readonly pause: Pause;
  readonly entries: Entry[] = [];
  /** The hunks that merged without a conflict, numbered after the entries. Empty until `loadMerged` has run. */
  readonly merged: Entry[] = [];
  /** The patch's subject and message, once `loadMerged` has run. */
  message = "";
  /** What the target has of the patch, once `loadEvidence` has run. */
  evidence?: Evidence;
  private loaded?: { changes: FileChange[]; check: ReturnType<typeof balanceCheck> };
  private readonly imbalances = new Map<Bytes, Problem | undefined>();
  private readonly filesOnDisk = new Map<Bytes, FileOnDisk>();
  private readonly places = new Map<Entry, { onDisk: FileOnDisk; index: number }>();
  private readonly shown: Map<Bytes, string | undefined>;
  private readonly watch: Watch;
  private choices: Record<string, string> = {};

  constructor(readonly session: Session) {
    const pause = readPause(session.project, session.name);
    if (!pause) throw new PatchqError("not-paused", `nothing is paused for ${session.name}`);

    this.pause = pause;
    this.watch = new Watch(session);
    this.shown = new Map(pause.shown.map(({ path, id }) => [path, id]));
    const add = (conflict: Entry["conflict"]): Entry => {
      this.entries.push({ number: this.entries.length + 1, conflict, state: "open" });
      return required(this.entries.at(-1));
    };
    if (pause.match) add({ ...pause.match, kind: "question" });
    for (const conflict of pause.fileConflicts) add(conflict);
    const regions = pause.conflictedFiles.flatMap(({ pieces }) => pieces.filter((piece) => typeof piece !== "string"));
    const sitesLast = regions.toSorted((a, b) => Number(a.kind === "site") - Number(b.kind === "site"));
    const known = new Map<LineRegion, Entry>(sitesLast.map((region) => [region, add(region)]));
    for (const file of pause.conflictedFiles) this.addFile(file, (piece) => required(known.get(piece)));
    this.sync();
  }

  /** Opens the conflicts for writing, after finishing any interrupted answer. Needs the project's lock. */
  static open(session: Session): Conflicts {
    const conflicts = new Conflicts(session);
    if (finishAnswer(session)) conflicts.sync();
    return conflicts;
  }

  /** Reads the merged hunks, which takes git, and says whether this was the first time. */
  async loadMerged(): Promise<boolean> {
    if (this.loaded) return false;
    const { session, pause } = this;
    const patch = this.patchOnBase();
    const { files, wholeFiles, changes } = await readMergedParts(session, pause, patch?.changes ?? []);
    const known = new Map(this.entries.map((entry) => [entry.conflict, entry]));
    const add = (conflict: Entry["conflict"]): Entry => {
      this.merged.push({ number: this.entries.length + this.merged.length + 1, conflict, state: "patch" });
      return required(this.merged.at(-1));
    };
    for (const file of files) this.addFile(file, (piece) => known.get(piece) ?? add(piece));
    for (const conflict of wholeFiles) add(conflict);
    this.message = patch ? messageOf(patch.description, pause.report.patches[pause.index]?.upstreamStatus) : "";
    this.loaded = { changes, check: this.balanceCheck(patch) };
    this.sync();
    return true;
  }

  /** The paused patch as it was before this operation. */
  patchOnBase(): AppliedPatch | undefined {
    const { session, pause } = this;
    return pause.kind === "conflict" ? readPlan(session.project, session.manifest)?.todo[pause.entry] : undefined;
  }

  balanceCheck(patch = this.patchOnBase()): ReturnType<typeof balanceCheck> {
    const { report, index } = this.pause;
    return balanceCheck(patch?.changes ?? [], report.patches[index]?.hunks ?? [], this.session.manifest.tree);
  }

  /** A warning for each file with no open conflict whose brackets no longer pair up. Needs `loadMerged`. */
  unbalanced(): Problem[] {
    if (!this.loaded || this.isDropped()) return [];
    const { changes, check } = this.loaded;
    const open = new Set(this.blocking().flatMap((entry) => this.pathsOf(entry)));
    return changes.flatMap(({ path, before, after }) => {
      const onDisk = this.filesOnDisk.get(path);
      if (!onDisk || !after || open.has(path)) return [];
      const problem = getOrCreate(this.imbalances, path, () => {
        const data = onDisk.texts.join("");
        return data === after.data ? undefined : check({ path, before, after: { ...after, data } });
      });
      return problem ?? [];
    });
  }

  /** The files from which merged hunks were left out through patchq, and which nothing has changed since. */
  withHunksLeftOut(): Set<Bytes> {
    const disk = this.disk();
    return new Set(
      notedPaths(this.choices, WRITTEN).filter((path) => this.choices[WRITTEN + path] === idOf(disk.read(path))),
    );
  }

  entry(number: number): Entry | undefined {
    return this.entries[number - 1] ?? this.merged[number - 1 - this.entries.length];
  }

  isMerged({ number }: Entry): boolean {
    return number > this.entries.length;
  }

  /** The entries that keep the operation from continuing. Sweep sites and the question may be left open. */
  blocking(): Entry[] {
    return this.entries.filter(
      ({ conflict, state }) => state === "open" && conflict.kind !== "site" && conflict.kind !== "question",
    );
  }

  isDropped(): boolean {
    const [first] = this.entries;
    if (first?.conflict.kind !== "question") return this.choices[WHOLE_PATCH] === "upstream";
    return first.state === "upstream" || first.state === "proposal";
  }

  offers(entry: Entry): Choice[] {
    const { conflict } = entry;
    if (this.isMerged(entry)) return ["upstream", "patch"];
    if (conflict.kind === "question")
      return ["upstream", "patch", ...(conflict.status === "proposed" ? ["proposal" as const] : []), "open"];
    if (conflict.kind !== "file") return CHOICES.filter((choice) => isOffered(conflict, choice));
    return [
      "upstream",
      ...(conflict.patch.writes.length > 0 ? ["patch" as const] : []),
      ...(conflict.proposal ? ["proposal" as const] : []),
      "open",
    ];
  }

  /** Where an entry over lines starts in the file on disk, from 1. */
  lineOf(entry: Entry): number | undefined {
    const place = this.places.get(entry);
    return place?.onDisk.lineOf(place.index);
  }

  /** Where it started when the pause wrote the file. */
  firstLineOf(entry: Entry): number | undefined {
    const place = this.places.get(entry);
    return place?.onDisk.firstLineOf(place.index);
  }

  /** Up to `most` lines of the file on each side of an entry. */
  around(entry: Entry, most: number): { before: Margin; after: Margin } {
    const place = this.places.get(entry);
    const margin = (direction: -1 | 1): Margin => place?.onDisk.margin(place.index, direction, most) ?? { lines: [] };
    return { before: margin(-1), after: margin(1) };
  }

  /** The whole file that an entry over lines is in, as it is now. */
  textAround(entry: Entry): Bytes | undefined {
    return this.places.get(entry)?.onDisk.texts.join("");
  }

  /** A file with one side in the place of every open conflict, as a merge tool wants it. */
  side(path: Bytes, side: "base" | "upstream" | "patch"): Bytes {
    return this.filesOnDisk.get(path)?.side(side) ?? "";
  }

  /** Whether a file differs from the merge's result only inside its conflicts. */
  isIntact(path: Bytes): boolean {
    return this.filesOnDisk.get(path)?.isIntact() ?? false;
  }

  /** Whether the entry holds text that a person typed, with or without markers. */
  isHandEdited({ conflict, state, text }: Entry): boolean {
    if (conflict.kind === "question" || conflict.kind === "file") return state === "edited";
    return state === "edited" || (state === "open" && text !== openText(conflict, this.pause.labels));
  }

  /** Reads what was changed on disk, in some files or all, and says whether anything was. */
  sync(paths?: ReadonlySet<Bytes>): boolean {
    if (!this.watch.isSamePause())
      throw new PatchqError("not-paused", "the operation was continued or aborted elsewhere");
    const all = [...this.entries, ...this.merged];
    const [disk, states, earlier] = [this.disk(), all.map((entry) => entry.state), this.choices];
    this.choices = readChoices(this.session.project, this.session.name);
    let isChanged = earlier[WHOLE_PATCH] !== this.choices[WHOLE_PATCH];
    for (const path of paths ?? this.filesOnDisk.keys()) {
      if (!this.filesOnDisk.get(path)?.read(disk.read(path)?.data ?? "")) continue;
      this.imbalances.delete(path);
      isChanged = true;
    }
    for (const entry of all) {
      const { conflict, number } = entry;
      const isRechosen = earlier[number] !== this.choices[number];
      if (conflict.kind === "question") entry.state = this.chosen(entry) ?? "open";
      else if (conflict.kind !== "file") {
        const { onDisk, index } = required(this.places.get(entry));
        if (isRechosen) onDisk.update(index);
      } else if (isRechosen || !paths || this.pathsOf(entry).some((path) => paths.has(path)))
        entry.state = this.isMerged(entry)
          ? mergedFileState(conflict, this.chosen(entry), disk)
          : fileState(conflict, this.chosen(entry), this.shown, disk);
    }
    return isChanged || all.some((entry, index) => entry.state !== states[index]);
  }

  /** As `sync`, but reads only the files whose size or time has changed, so it can be called often. */
  poll(): boolean {
    const wholeFiles = this.merged.flatMap((entry) => (entry.conflict.kind === "file" ? this.pathsOf(entry) : []));
    const changed = this.watch.changedFiles([...this.filesOnDisk.keys(), ...this.shown.keys(), ...wholeFiles]);
    return (this.watch.haveRecordsChanged() || changed.size > 0) && this.sync(changed);
  }

  /**
   * Those of the entries that a choice for "all" means. Dropping the patch would discard the answers given so far, so the
   * question is left out once there are any. Nor is a side of the conflicts an answer to whether the patch is obsolete.
   * A proposal does not replace an edit that still has markers.
   */
  meantByAll(entries: readonly Entry[], choice: Choice): Entry[] {
    const others = this.entries.filter(({ conflict }) => conflict.kind !== "question");
    const hasAnswers =
      others.some((entry) => entry.state !== "open" || this.isHandEdited(entry)) || this.withHunksLeftOut().size > 0;
    const drops = choice === "upstream" || choice === "proposal";
    const isAboutSides =
      choice.startsWith("both") || (choice === "upstream" && this.pause.match?.method === "obsolete");
    const isSpared = (drops && hasAnswers) || (isAboutSides && others.length > 0);
    return entries.filter((entry) =>
      entry.conflict.kind === "question" ? !isSpared : choice !== "proposal" || !this.isHandEdited(entry),
    );
  }

  /** Makes a choice for each entry that offers it, and returns what undoes it. An answer cancels a drop. */
  choose(entries: readonly Entry[], choice: Choice): SavedAnswer[] {
    const offering = entries.filter((entry) => this.offers(entry).includes(choice));
    return this.answer(offering.map(({ number }) => ({ number, state: choice })));
  }

  /** As `choose`, for an answer that is put together from single lines. */
  chooseText(entry: Entry, text: Bytes): SavedAnswer[] {
    const { number, conflict } = entry;
    if (conflict.kind === "question" || conflict.kind === "file") return [];
    const side = (["upstream", "patch"] as const).find((choice) => conflict[choice].join("") === text);
    return this.answer([{ number, state: side ?? "edited", text }]);
  }

  /** Sets whether continuing drops the patch, and returns what undoes that. */
  setDropped(isDropped: boolean): SavedAnswer[] {
    const number = this.pause.match ? 1 : WHOLE_PATCH;
    return this.restore([{ number, state: isDropped ? "upstream" : "patch" }]);
  }

  /** Whether continuing writes a sweep's header into the patch. */
  isDeclared({ number }: Pick<Declaration, "number">): boolean {
    return this.choices[number] === "proposal";
  }

  /** Sets that, and returns what undoes it. Declaring a sweep accepts what it answers, unless a person has begun there. */
  setDeclared({ number, entries }: Declaration, isDeclared: boolean): SavedAnswer[] {
    if (!isDeclared) return this.restore([{ number, state: "open" }]);
    const open = entries.filter((entry) => entry.state === "open" && !this.isHandEdited(entry));
    return this.answer([...open, { number }].map((entry) => ({ number: entry.number, state: "proposal" })));
  }

  saveAnswer(entry: Entry): SavedAnswer {
    const { number, state, text, conflict } = entry;
    const saved = { number, state, text, hasProposal: this.chosen(entry) === "proposal" };
    if (conflict.kind !== "file" || state !== "edited") return saved;
    const disk = this.disk();
    return { ...saved, files: pathsInDispute(conflict).map((path) => ({ path, version: disk.read(path) })) };
  }

  /** Returns entries to earlier states, and returns what undoes that. Writes nothing if it throws. */
  restore(savedAnswers: readonly SavedAnswer[]): SavedAnswer[] {
    const changes = savedAnswers.flatMap((to) =>
      to.number <= WHOLE_PATCH ? [] : [{ to, entry: required(this.entry(to.number)) }],
    );
    const paths = new Set(changes.flatMap(({ entry }) => this.pathsOf(entry)));
    this.sync(finishAnswer(this.session) ? undefined : paths);
    const back = changes.map(({ entry }) => this.saveAnswer(entry));
    for (const { number } of savedAnswers) {
      if (number === WHOLE_PATCH) back.push({ number, state: this.isDropped() ? "upstream" : "open" });
      if (number < WHOLE_PATCH) back.push({ number, state: this.isDeclared({ number }) ? "proposal" : "open" });
    }
    const disk = this.disk();
    const { texts, files } = this.stage(changes, disk);

    const handEdited = new Set(changes.flatMap(({ entry }) => (this.isHandEdited(entry) ? this.pathsOf(entry) : [])));
    const copies = [...handEdited].map((path) => ({ path, version: disk.read(path) }));
    this.session.save("your own answer is", copies);
    const choices: Record<string, string> = {
      ...this.choices,
      ...Object.fromEntries(savedAnswers.map((to) => [to.number, recorded(to)])),
    };
    const leftOut = new Set(changes.flatMap(({ entry }) => (this.isMerged(entry) ? this.pathsOf(entry) : [])));
    for (const [path, version] of files)
      if (leftOut.has(path) || WRITTEN + path in choices) choices[WRITTEN + path] = idOf(version);
    writeAnswer(this.session, files, choices);
    this.watch.changedFiles(paths);
    for (const [onDisk, { regions, data }] of texts) {
      onDisk.adopt(regions, data);
      this.imbalances.delete(onDisk.conflicted.path);
      // Unless an edit was also moved into it, the file need not be read back.
      if (files.get(onDisk.conflicted.path)?.data === data) paths.delete(onDisk.conflicted.path);
    }
    this.sync(paths);
    return back;
  }

  /** Replaces a file that was `was` when a merge tool took it. What was saved there meanwhile is copied to .patchq/saved/. */
  write(path: Bytes, data: Bytes, was: Bytes): void {
    const disk = this.disk();
    const version = disk.read(path);
    this.sync(new Set([path]));
    if (version?.data !== was) this.session.save("the edits made during the merge are", [{ path, version }]);
    disk.write(path, { mode: version?.mode ?? "100644", data });
    this.sync(new Set([path]));
  }

  /** Every file that any answer may write, those from which merged hunks were left out, and a hand-over's new ones. */
  paths(): Bytes[] {
    return [
      ...this.entries.flatMap((entry) => this.pathsOf(entry)),
      ...notedPaths(this.choices, WRITTEN),
      ...notedPaths(this.choices, ADDED),
    ];
  }

  /** Every file that answering an entry may write. */
  pathsOf({ conflict }: Entry): Bytes[] {
    if (conflict.kind === "question") return [];
    const own = conflict.kind === "file" ? pathsInDispute(conflict) : [conflict.path];
    return [...own, ...(conflict.proposal?.relocations ?? []).map((relocation) => relocation.path)];
  }

  disk(): Folder {
    return new Folder(this.session.workingCopy.worktree.folder);
  }

  private addFile(file: RegionFile, entryOf: (region: LineRegion) => Entry): void {
    const onDisk = new FileOnDisk(file, this.pause.labels, (entry) => this.chosen(entry));
    this.filesOnDisk.set(file.path, onDisk);
    for (const [index, piece] of file.pieces.entries()) {
      if (typeof piece === "string") continue;
      const entry = entryOf(piece);
      onDisk.entries.set(index, entry);
      this.places.set(entry, { onDisk, index });
    }
  }

  private answer(answers: SavedAnswer[]): SavedAnswer[] {
    const cancelsDrop = answers.length > 0 && this.choices[WHOLE_PATCH] === "upstream";
    return this.restore(cancelsDrop ? [...answers, { number: WHOLE_PATCH, state: "open" }] : answers);
  }

  private stage(
    changes: readonly { entry: Entry; to: SavedAnswer }[],
    disk: Folder,
  ): { texts: Map<FileOnDisk, Staged>; files: Map<Bytes, FileVersion | undefined> } {
    const texts = new Map<FileOnDisk, Staged>();
    const files = new Map<Bytes, FileVersion | undefined>();
    for (const { entry, to } of changes) {
      const { conflict } = entry;
      const choice = to.state === "edited" ? "open" : to.state;
      if (conflict.kind === "file") {
        for (const { path, version } of to.files ?? writesFor(conflict, choice)) files.set(path, version);
      } else if (conflict.kind !== "question") {
        const { onDisk, index } = required(this.places.get(entry));
        const { regions } = getOrCreate(texts, onDisk, () => ({ regions: [...onDisk.texts], data: "" }));
        regions[index] = to.text ?? required(textOf(conflict, choice, this.pause.labels, onDisk.conflicted));
      }
    }
    for (const [{ conflicted }, staged] of texts) {
      staged.data = staged.regions.join("");
      const mode = disk.regularMode(conflicted.path) ?? conflicted.mode;
      files.set(conflicted.path, { mode, data: staged.data });
    }
    for (const { entry, to } of changes) {
      const { conflict } = entry;
      const [had, has] = [this.chosen(entry) === "proposal", recorded(to) === "proposal"];
      if (conflict.kind === "question" || had === has) continue;
      relocate(conflict.proposal?.relocations ?? [], has ? "make" : "take back", files, disk);
    }
    return { texts, files };
  }

  private chosen({ number }: Entry): Choice | undefined {
    return CHOICES.find((choice) => choice === this.choices[number] && choice !== "open");
  }
}

function idOf(version: FileVersion | undefined): string {
  return version ? versionId(version) : "";
}

function recorded({ state, hasProposal }: SavedAnswer): Entry["state"] {
  return hasProposal ? "proposal" : state;
}
