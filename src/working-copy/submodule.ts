import { redact, shellWord, shortId } from "../base/text.js";
import { createRepository, gitDirOf, isRepository, revParse, setRefs } from "../git/repository.js";
import { giveCommit } from "../git/transfer.js";
import type { TreeDiff } from "../git/worktree.js";
import { Worktree } from "../git/worktree.js";
import { Host } from "../host/host.js";
import type { Problem } from "../report/schema.js";
import type { Position } from "../state/snapshot.js";
import type { Revision } from "../upstream/source.js";
import type { Upstream } from "../upstream/upstream.js";
import { inspectSubmodule } from "./inspect-submodule.js";
import type { Checkout, TreeContext } from "./model.js";
import { SharedTree } from "./shared-tree.js";

/** The host's submodule. Its own repository stays at the pin, and so sees the patches as uncommitted changes. */
export class Submodule extends SharedTree {
  override readonly takesFilters = false;
  private readonly own = { root: this.worktree.folder };

  /** Missing until the submodule has been checked out. */
  ownRepository(): Worktree | undefined {
    const gitDir = gitDirOf(this.worktree.folder);
    return isRepository(gitDir) ? new Worktree(gitDir, this.worktree.folder) : undefined;
  }

  override async userGit(): Promise<{ host: Host; folder: string } | undefined> {
    const host = this.ownRepository() && (await Host.of(this.own));
    return host && { host, folder: "" };
  }

  override async gitlink(): Promise<string | undefined> {
    return (await Host.of(this.project))?.gitlink(this.settings.tree);
  }

  override positionAt(revision: Revision, head: string): Position {
    return { ...super.positionAt(revision, head), gitlink: revision.commit.id };
  }

  override async checkPin({ manifest }: TreeContext): Promise<Problem[]> {
    const { name, tree, pin, file } = manifest;
    const gitlink = await this.gitlink();
    if (gitlink === pin.id) return [];
    await (await Host.of(this.project))?.assertTakesSubmodules();
    const message = gitlink
      ? `the submodule ${tree} is at ${shortId(gitlink)}, and the pin is ${shortId(pin.id)}`
      : `the host has no submodule at ${tree}`;
    const hint = gitlink
      ? `follow the one that moved with: patchq refresh ${shellWord(name)}`
      : `add it with: git submodule add ${shellWord(redact(pin.source))} ${shellWord(tree)}`;
    return [{ code: "gitlink-mismatch", message, file, line: manifest.lineOf("upstream", "commit"), hint }];
  }

  override isIncomplete(): boolean {
    return !this.ownRepository();
  }

  /** A full clone may need the network for the commit's history. */
  override async prepareCheckout({ to }: Checkout, _diff: TreeDiff, { cache, url }: Upstream): Promise<Problem[]> {
    const own = this.ownRepository();
    if (!own && to) await (await Host.of(this.project))?.assertTakesSubmodules();
    if (own && to) await giveCommit(own.gitDir, to.root, { gitDir: this.worktree.gitDir, upstream: cache.remote(url) });
    return [];
  }

  override async checkOut(checkout: Checkout, diff: TreeDiff): Promise<void> {
    await super.checkOut(checkout, diff);
    if (!checkout.to) return;
    const { root, gitlink } = checkout.to;
    const own = this.ownRepository() ?? (await this.create());
    const isThere = (await revParse(own.gitDir, "HEAD")) === root;
    if (!isThere) await giveCommit(own.gitDir, root, { gitDir: this.worktree.gitDir });
    await own.setIndex(root);
    if (!isThere) await setRefs(own.gitDir, { HEAD: root });
    if (gitlink && (await this.gitlink()) !== gitlink)
      await (await Host.of(this.project))?.setGitlink(this.settings.tree, gitlink);
  }

  protected recognise = inspectSubmodule;

  private async create(): Promise<Worktree> {
    const own = new Worktree(gitDirOf(this.worktree.folder), this.worktree.folder);
    await createRepository(own.gitDir);
    // `git submodule update` fetches from here later on.
    const url = (await (await Host.of(this.project))?.submodule(this.settings.tree))?.url;
    if (url) await own.git(["remote", "add", "--", "origin", url], { writes: true });
    return own;
  }
}
