import type { Bytes } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { isRepository, revParse, tipsOf } from "../git/repository.js";
import type { DiskChange, Worktree } from "../git/worktree.js";
import { Host } from "../host/host.js";
import type { Project } from "../manifest/project.js";
import type { Problem } from "../report/schema.js";
import { saveBranch } from "../state/saved.js";
import type { Checkout, InspectOptions, QueueSnapshots, TreeContext, TreeSettings, TreeState } from "./model.js";
import { editsWithModes } from "./staged-modes.js";
import { WorkingCopy } from "./working-copy.js";

/** A git checkout of its own: the pin, and then a commit for each patch. The host ignores it. */
export class GitCheckout extends WorkingCopy {
  readonly isQueueOfCommits = true;

  constructor(project: Project, settings: TreeSettings) {
    super(project, settings, `${settings.tree}/.git`);
  }

  async inspect({ manifest, base }: TreeContext, _: QueueSnapshots, { named }: InspectOptions): Promise<TreeState> {
    this.assertUsable();
    const { gitDir } = this.worktree;
    const snapshot = this.snapshot();
    const head = isRepository(gitDir) ? await revParse(gitDir, "HEAD") : undefined;
    if (!head) return { hasCommits: false, edits: [] };
    const edits = await this.editsFrom(head, named);
    const isUnapplied = head !== snapshot?.head && [snapshot?.root, manifest.pin.id, base.id].includes(head);
    if (isUnapplied) return { head, root: head, hasCommits: false, edits };
    return { snapshot, head, root: snapshot?.root, hasCommits: head !== snapshot?.head, edits };
  }

  editsFrom(commit: string, named: readonly Bytes[] = []): Promise<DiskChange[]> {
    return editsWithModes(this, commit, named);
  }

  ownRepository(): Worktree {
    return this.worktree;
  }

  /** A checkout resets HEAD and both of patchq's branches. */
  override async saveCommits({ from, to }: Checkout, known: readonly (string | undefined)[]): Promise<Problem[]> {
    const { gitDir } = this.worktree;
    const expected = new Set([...known, from?.head, from?.root, to?.head, to?.root]);
    const tips = await tipsOf(gitDir, ["HEAD", "refs/heads/patchq", "refs/heads/upstream"]);
    const warnings: Problem[] = [];
    for (const tip of new Set(tips))
      if (!expected.has(tip)) warnings.push(await saveBranch(gitDir, this.settings.tree, tip));
    return warnings;
  }

  override async prepareRepository(isFirstUse: boolean): Promise<void> {
    await super.prepareRepository(isFirstUse);
    if (isFirstUse) (await Host.of(this.project))?.exclude(this.settings.tree);
  }

  protected override assertUsable(): void {
    super.assertUsable();
    if (this.dotGit()?.isDirectory() !== false) return;
    const hint = `set \`mode: submodule\` in ${this.manifestFile}`;
    throw new PatchqError("tree-unusable", `${this.settings.tree} is a submodule or a linked worktree`, { hint });
  }
}
