import { expect, test } from "vitest";
import { auditPass } from "../../src/sequencer/audit-plan.js";
import { numbered } from "../support/git.js";
import { treeOf } from "../support/memory.js";
import { replay } from "../support/replay.js";

const state = (lines = {}) => ({ f: numbered(40, lines) });

test("an accepted proposal does not excuse a hunk that is lost elsewhere in its file", async () => {
  const [base, target] = [state(), state({ 6: "up" })];
  const { results } = await replay(base, [state({ 5: "one", 30: "two" })], [target], { acceptProposals: true });
  const session = { word: "lib", isPaused: () => false, upstream: { history: () => undefined } };
  const start = { plan: {}, base: { tree: treeOf(base) }, target: { tree: treeOf(target) } };
  const audited = (lines) => {
    const changes = [{ ...results[0].changes[0], after: { mode: "100644", data: state(lines).f } }];
    return auditPass(session, start, { todo: [{}], results: [{ ...results[0], changes }] });
  };
  expect(results[0].hunks[0]).toMatchObject({ status: "merged", method: "adjacent" });
  await expect(audited({ 6: "up", 30: "two" })).resolves.toHaveLength(1);
  await expect(audited({ 5: "one", 6: "up" })).rejects.toThrow(/would lose its line, in f: \+two/);
});
