import { PatchqError } from "../base/error.js";
import { redact, shortId } from "../base/text.js";
import { Tree } from "../objects/tree.js";
import type { Report } from "../report/schema.js";
import type { ChangeOptions } from "../sequencer/change-queue.js";
import { reshape } from "../sequencer/reshape.js";
import type { TodoEntry } from "../state/plan.js";
import { addEntry } from "../state/plan.js";
import { descriptionOf, loadChanges } from "../tree/commit-changes.js";
import { resolveRef } from "../upstream/refs.js";
import { indexAt, type Position } from "./position.js";

export interface PickOptions extends ChangeOptions, Position {
  commits: string[];
}

/** Backports upstream commits as new patches whose messages name the commit. */
export function pick(options: PickOptions): Promise<Report> {
  return reshape("pick", options, async (shaping) => {
    const { session, todo, namer } = shaping;
    const at = indexAt(options, shaping) ?? todo.length;
    const { upstream, manifest } = session;
    if (!upstream.source.history)
      throw new PatchqError("usage", "an archive has no commits to pick", {
        hint: `use: patchq import ${session.word} SOURCE`,
      });
    namer.after(todo[at - 1]?.file);
    const picked: TodoEntry[] = [];
    for (const name of options.commits) {
      const { commit, tree } = await upstream.revision(
        { ...manifest.pin, id: (await resolveRef(upstream, name)).id },
        { depth: 2 },
      );
      if (commit.parents.length > 1)
        throw new PatchqError("usage", `${shortId(commit.id)} is a merge; pick the commits that it merges`);
      await upstream.cache.fetchCommits(upstream.url, commit.parents);
      // These trees hold just what is vendored, under the tree's own paths.
      const [parent] = commit.parents;
      const before = parent ? (await upstream.revision({ ...manifest.pin, id: parent })).tree : Tree.empty(tree.reader);
      const changes = await loadChanges(tree.reader, await before.changesTo(tree));
      if (changes.length === 0)
        throw new PatchqError("usage", `${shortId(commit.id)} changes nothing that ${session.name} vendors`);
      const origin = `(cherry picked from commit ${commit.id})\nUpstream-Status: Backport [${redact(manifest.pin.source)} ${commit.id}]`;
      const description = { ...descriptionOf(commit), body: [commit.body, origin].filter(Boolean).join("\n\n") };
      picked.push(addEntry(namer.fromSubject(commit.subject), description, changes));
    }
    todo.splice(at, 0, ...picked);
    return { todo, subject: picked.map(({ file }) => file).join(", ") };
  });
}
