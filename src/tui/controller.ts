import { toPatchqError } from "../base/error.js";
import {
  abortOperation,
  continueOperation,
  openConflicts,
  type TreeOptions,
  upstreamDiff,
} from "../commands/resolve.js";
import type { Conflicts, SavedAnswer } from "../conflicts/conflicts.js";
import { loadEvidence } from "../conflicts/document.js";
import { editConflict, mergeConflict } from "../conflicts/editors.js";
import { syncStages } from "../conflicts/index-stages.js";
import type { Entry } from "../conflicts/model.js";
import { pausedReport } from "../conflicts/pause-report.js";
import { plain } from "../report/document.js";
import { problemLines } from "../report/phrases.js";
import type { Problem, Report } from "../report/schema.js";
import type { ResumeOptions } from "../sequencer/resume.js";
import { readPlan } from "../state/plan.js";
import { withProjectLock } from "../transaction/lock.js";
import type { Action } from "./keys.js";
import { actionOf } from "./keys.js";
import { reduce } from "./reducer.js";
import { type Board, type Effect, type Event, initialState, type Size, type State } from "./state.js";
import { costClause } from "./words.js";

/** What the controller needs of a terminal. */
export interface Display {
  size(): Size;
  show(state: State, board: Board): void;
  /** Gives the terminal to another program for a while. */
  away<T>(work: () => Promise<T>): Promise<T>;
  suspend(): Promise<void>;
  /** Makes the next frame be drawn in full. */
  clear(): void;
}

/** The flags are for every time that the screen continues. */
export type ScreenOptions = TreeOptions & Pick<ResumeOptions, "verify" | "commit" | "acceptLosses">;

const NEED_MERGED = new Set<Action | undefined>(["merged", "why", "continue"]);

/** Feeds events to the reducer and performs its effects, from one paused patch to the next. */
export class Controller {
  /** Set once the screen has nothing more to do. */
  report?: Report;
  private state: State;
  private readonly options: ScreenOptions;
  /** Whether git's index is behind the answers. */
  private isIndexStale = false;
  private readonly warnings: Problem[] = [];

  constructor(
    private conflicts: Conflicts,
    private readonly display: Display,
    options: ScreenOptions,
  ) {
    this.state = initialState(conflicts, display.size());
    this.options = {
      ...options,
      name: conflicts.session.name,
      progress: (activity) => activity && this.busy(activity),
    };
  }

  show(): void {
    if (!this.report) this.display.show(this.state, this.conflicts);
  }

  /** What the screen would show now. */
  view(): [State, Board] {
    return [this.state, this.conflicts];
  }

  resize(): void {
    this.tell({ kind: "resize", size: this.display.size() });
    this.show();
  }

  /** Call only once the last call of this or `poll` has finished, and then `show` the result. */
  press(key: string): Promise<void> {
    return this.guarded(async () => {
      this.conflicts.poll();
      if (NEED_MERGED.has(actionOf(key))) await this.conflicts.loadMerged();
      if (actionOf(key) === "why" && !this.conflicts.evidence && !this.state.search?.isTyping) {
        this.busy("Searching the target");
        await loadEvidence(this.conflicts);
      }
      const effect = this.tell({ kind: "key", key });
      if (effect) await this.perform(effect);
    });
  }

  /** Reads what another editor has saved. */
  async poll(): Promise<void> {
    const before = this.state;
    let isLoaded = false;
    await this.guarded(async () => {
      if (this.conflicts.poll()) {
        this.isIndexStale = true;
        this.tell({ kind: "notice", notice: { text: "Read a change made elsewhere." } });
      }
      // Read while the screen is idle, so that neither the first frame nor an answer waits for git.
      isLoaded = await this.conflicts.loadMerged();
      await this.syncIndex();
    });
    if (isLoaded || this.state !== before) this.show();
  }

  private tell(event: Event): Effect | undefined {
    const [state, effect] = reduce(this.state, event, this.conflicts);
    this.state = state;
    return effect;
  }

  private async perform(effect: Effect): Promise<unknown> {
    const { conflicts, display } = this;
    switch (effect.kind) {
      case "choose": {
        const savedAnswers = await this.writing(() => conflicts.choose(effect.entries, effect.choice));
        return this.answered(effect.said, savedAnswers, effect.stays);
      }
      case "lines": {
        const savedAnswers = await this.writing(() => conflicts.chooseText(effect.entry, effect.text));
        return this.answered(
          `Conflict ${effect.entry.number}: your selection${costClause([effect.entry])}`,
          savedAnswers,
        );
      }
      case "drop": {
        const savedAnswers = await this.writing(() => conflicts.setDropped(effect.isDropped));
        return this.answered(effect.isDropped ? "The patch is to be dropped" : "The patch is kept", savedAnswers, true);
      }
      case "declare": {
        const { declaration, isDeclared } = effect;
        const savedAnswers = await this.writing(() => conflicts.setDeclared(declaration, isDeclared));
        const said = isDeclared ? `The patch gets the line "${declaration.header}"` : "The sweep is not declared";
        return this.answered(said, savedAnswers, !isDeclared);
      }
      case "restore": {
        const savedAnswers = await this.writing(() => conflicts.restore(effect.savedAnswers));
        return this.tell({ kind: "restored", from: effect.from, savedAnswers });
      }
      case "edit":
      case "merge":
        return this.runEditor(effect.kind === "edit" ? editConflict : mergeConflict, effect.entry, effect.line);
      case "diff":
        this.busy("Reading the commit");
        return this.tell({ kind: "diff", ...(await upstreamDiff(conflicts.session, effect.id, effect.paths)) });
      case "continue":
        return this.proceed();
      case "abort":
        this.busy("Aborting");
        return this.finish(await abortOperation(this.options));
      case "leave":
        await this.syncIndex();
        return this.finish(pausedReport(conflicts));
      case "suspend":
        await this.syncIndex();
        return display.suspend();
      case "redraw":
        return display.clear();
    }
  }

  private writing(write: () => SavedAnswer[]): Promise<SavedAnswer[]> {
    const { session } = this.conflicts;
    this.isIndexStale = true;
    return withProjectLock(
      session.project,
      async (notes) => {
        session.warnings.push(...notes);
        return write();
      },
      { progress: this.options.progress },
    );
  }

  private async syncIndex(): Promise<void> {
    if (!this.isIndexStale) return;
    this.isIndexStale = false;
    const { conflicts } = this;
    await withProjectLock(conflicts.session.project, async (notes) => {
      conflicts.session.warnings.push(...notes);
      // It throws if the pause has ended meanwhile.
      conflicts.poll();
      await syncStages(conflicts);
    });
  }

  private answered(said: string, savedAnswers: SavedAnswer[], stays?: boolean): void {
    this.tell({ kind: "answered", said, savedAnswers, stays });
  }

  /** What the other program does to the conflicts is undone as one change. */
  private async runEditor(tool: typeof editConflict, entry: Entry, line?: number): Promise<void> {
    const { conflicts } = this;
    const before = conflicts.entries.map((other) => conflicts.saveAnswer(other));
    const file = (): string | undefined =>
      "path" in entry.conflict ? conflicts.disk().read(entry.conflict.path)?.data : undefined;
    const data = file();
    this.isIndexStale = true;
    await this.display.away(() => tool(conflicts, entry, line));
    const changed = before.filter(({ number, state, text, files }) => {
      const now = conflicts.entries[number - 1];
      return now?.state !== state || now.text !== text || (files && now === entry && file() !== data);
    });
    const text = file() === data ? "Nothing was changed." : "Your edit is kept. It is outside the conflicts.";
    if (changed.length === 0) this.tell({ kind: "notice", notice: { text } });
    else this.answered("Your edit is kept", changed, entry.state === "open");
  }

  private async proceed(): Promise<void> {
    const { project, manifest } = this.conflicts.session;
    const run = (options: ScreenOptions): Promise<Report> => continueOperation({ ...options, reviewSweeps: true });
    this.busy("Rebasing the rest of the queue");
    const plan = readPlan(project, manifest);
    // A build, a hook or a signing prompt needs the terminal.
    const report = await (plan?.verify || plan?.commit || this.options.verify || this.options.commit
      ? this.display.away(() => run({ ...this.options, progress: undefined }))
      : run(this.options));
    const [tree] = report.trees;
    if (tree?.outcome !== "paused" || tree.problems.length > 0) return this.finish(report);
    this.warnings.push(...tree.warnings);
    const { pause } = this.conflicts;
    await this.reopen(`${pause.labels.patch} is ${this.conflicts.isDropped() ? "dropped" : "done"}.`);
  }

  private async reopen(text: string): Promise<void> {
    const next = await openConflicts(this.options);
    this.warnings.push(...this.conflicts.session.warnings);
    this.conflicts = next;
    if (next.entries.length === 0) this.finish(pausedReport(next));
    else this.state = { ...initialState(next, this.display.size()), notice: { text } };
  }

  private finish(report: Report): void {
    const earlier = [...this.warnings, ...this.conflicts.session.warnings];
    this.report = {
      ...report,
      trees: report.trees.map((tree) => ({ ...tree, warnings: [...earlier, ...tree.warnings] })),
    };
  }

  /** Says what is taking time, until the next frame. */
  private busy(activity: string): void {
    this.display.show({ ...this.state, notice: { text: `${activity}…` } }, this.conflicts);
  }

  /** While the operation is still paused, an error is shown as a notice and the screen stays open. */
  private async guarded(work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (thrown) {
      const { code, message, details } = toPatchqError(thrown);
      if (code === "bug" || code === "interrupted" || !this.conflicts.session.isPaused()) throw thrown;
      if (code === "not-paused") return this.reopen("The operation was continued elsewhere.");
      const text = problemLines({ code, message, ...details })
        .map(plain)
        .join("\n");
      this.tell({ kind: "notice", notice: { text, tone: "conflict" } });
    }
  }
}
