import type { Bytes } from "../base/bytes.js";
import { fromText, toText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { isText, versionId } from "../base/version.js";
import { isBlob } from "../git/host-history.js";
import { UserFiles } from "../git/user-files.js";
import type { DiskChange } from "../git/worktree.js";
import type { TreeEntry } from "../objects/model.js";
import { readVersions } from "../objects/tree.js";
import type { Problem } from "../report/schema.js";
import { Folder } from "../system/folder.js";
import { checkCommittedFiles } from "./check-files.js";
import { inspectFiles } from "./inspect-files.js";
import type { HostPaths, TreeContext } from "./model.js";
import { SharedTree } from "./shared-tree.js";

/** Plain files that the host commits. */
export class PlainFiles extends SharedTree {
  ownRepository(): undefined {
    return undefined;
  }

  override async editsFrom(commit: string, named?: readonly Bytes[]): Promise<DiskChange[]> {
    const edits = (await super.editsFrom(commit, named)).filter(({ path, before }) => !(before && this.isKept(path)));
    const isRewritten = ({ before, after }: DiskChange): boolean => before !== undefined && before.mode === after?.mode;
    const stored = edits.some(isRewritten) ? await this.storedByHost() : undefined;
    const changed = edits.filter((edit) => !isRewritten(edit) || stored?.get(edit.path) !== edit.before?.id);
    const converted = await this.asHostWouldStore(changed);
    return converted.filter(
      ({ before, after }) => !after || before?.mode !== after.mode || before.id !== versionId(after),
    );
  }

  /** Where the host's checkout turned LF into CRLF, those line ends are no part of an edit. */
  private async asHostWouldStore(edits: DiskChange[]): Promise<DiskChange[]> {
    const suspects = edits.filter(({ before, after }) => before && isText(after) && after.data.includes("\r\n"));
    const host = suspects.length > 0 ? await this.host() : undefined;
    if (!host) return edits;
    const originals = await readVersions(
      this.worktree.reader,
      suspects.map(({ before }) => before),
    );
    const converted = new Map<DiskChange, DiskChange>();
    for (const [index, edit] of suspects.entries()) {
      if (!edit.after || originals[index]?.data.includes("\r\n")) continue;
      const after = { ...edit.after, data: edit.after.data.replaceAll("\r\n", "\n") };
      const id = await host.run(["hash-object", "--", `${this.settings.tree}/${toText(edit.path)}`]);
      if (isBlob(id.trim(), after.data)) converted.set(edit, { ...edit, after });
    }
    return edits.map((edit) => converted.get(edit) ?? edit);
  }

  override async untracked(): Promise<Bytes[]> {
    const paths = await super.untracked();
    if (paths.length === 0) return paths;
    const { tree } = this.settings;
    const ignored = new Set((await (await this.host())?.ignored(tree))?.map(fromText));
    const isOwn = (path: Bytes): boolean => this.isKept(path) || ignored.has(`${fromText(tree)}/${path}`);
    const disk = new Folder(this.worktree.folder);
    return paths.filter((path) => !disk.list(path.replace(/\/$/, "")).every(isOwn));
  }

  override async userFiles(): Promise<UserFiles | undefined> {
    const host = await this.host();
    return host && UserFiles.read(host, this.settings.tree);
  }

  override async storedByHost(): Promise<Map<Bytes, string>> {
    const unchanged = (await (await this.host())?.unchanged(this.settings.tree)) ?? [];
    return new Map([...unchanged].map(([path, id]) => [fromText(path), id]));
  }

  override async checkFiles(context: TreeContext, expected: () => Promise<Map<Bytes, TreeEntry>>): Promise<Problem[]> {
    return checkCommittedFiles(this, context, await expected());
  }

  override async hostPaths(): Promise<HostPaths> {
    const { tree } = this.settings;
    const inHost = (path: Bytes): string => `${tree}/${toText(path)}`;
    const ignored = new Set(await (await this.host())?.ignored(tree));
    const files = ignored.size > 0 ? await this.worktree.list(["--cached"]) : [];
    const forced = files.map(inHost).filter((path) => ignored.has(path));
    return { paths: [tree], forced, strays: (await this.untracked()).map(inHost) };
  }

  protected recognise = inspectFiles;

  protected async tracked(): Promise<Bytes[]> {
    const paths = (await (await this.host())?.tracked(this.settings.tree)) ?? [];
    return paths.map(fromText).filter((path) => !this.isKept(path));
  }

  protected override assertUsable(): void {
    super.assertUsable();
    if (!this.dotGit()) return;
    const { tree } = this.settings;
    const hint = `move ${tree}/.git away and take the tree out of .git/info/exclude, or take \`mode: files\` out of ${this.manifestFile}`;
    throw new PatchqError("tree-unusable", `${tree} is a git checkout, which would hide its files from the host`, {
      hint,
    });
  }
}
