import { groupBy } from "../../base/collections.js";
import { isText } from "../../base/version.js";
import { mergeText } from "../../merge/three-way.js";
import { patchId } from "../../replay/patch-id.js";
import type { CommitChanges } from "../../tree/commit-changes.js";

/** Which commit of the snapshot each commit continues: the strongest test is tried first, and must give exactly one match. */
export function pairUp(now: readonly CommitChanges[], then: readonly CommitChanges[]): Map<CommitChanges, number> {
  const pairs = new Map<CommitChanges, number>();
  const paths = ({ changes }: CommitChanges): string =>
    changes
      .map((change) => change.path)
      .sort()
      .join("\0");
  const byline = ({ commit }: CommitChanges): string => `${commit.author.email} ${commit.date}`;
  const likenesses: ((made: CommitChanges) => string)[] = [
    (made) => made.commit.id,
    (made) => `${made.commit.subject}\0${patchId(made.changes)}`,
    (made) => `${made.commit.subject}\0${byline(made)}`,
    (made) => patchId(made.changes),
    (made) => `${byline(made)}\0${paths(made)}`,
    byline,
    (made) => made.commit.subject,
  ];
  for (const likeness of likenesses) {
    const taken = new Set(pairs.values());
    const open = groupBy(
      [...then.entries()].filter(([index]) => !taken.has(index)),
      ([, made]) => likeness(made),
    );
    for (const [key, [made, ...twins]] of groupBy(
      now.filter((one) => !pairs.has(one)),
      likeness,
    )) {
      const [match, ...others] = open.get(key) ?? [];
      if (made && match && twins.length + others.length === 0) pairs.set(made, match[0]);
    }
  }
  return pairs;
}

/** Whether a commit makes another change than it made before, apart from being rebased. */
export function isAmended(old: CommitChanges, made: CommitChanges): boolean {
  if (patchId(old.changes) !== patchId(made.changes)) return true;
  // The lines are the same, but may have been put in another place.
  const earlier = new Map(old.changes.map((change) => [change.path, change]));
  return made.changes.some(({ path, before, after }) => {
    const was = earlier.get(path);
    if (!isText(was?.before) || !isText(was.after) || !isText(before) || !isText(after)) return false;
    return (mergeText(was.before.data, before.data, was.after.data) ?? after.data) !== after.data;
  });
}
