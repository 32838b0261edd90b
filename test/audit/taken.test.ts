import { expect, test } from "vitest";
import { audit, lineCounts } from "../../src/audit/audit.js";
import type { UpstreamCommit } from "../../src/objects/model.js";
import { numbered } from "../support/git.js";
import { treeOf } from "../support/memory.js";
import { patchOf } from "../support/replay.js";

const f = (changes: Record<number, string> = {}) => ({ f: numbered(40, { 5: "call(a);", ...changes }) });
const FIX = { 5: "call(a, b);" };

/** The lost and joined lines of a dropped patch, when upstream makes `commit` and then moves on to `last`. */
async function costOfDrop(patched: object, commit: object, last: object, isNamed: boolean) {
  const [base, middle, target] = [f(), f({ ...commit }), f({ ...last })].map(treeOf);
  const steps = [await base.changesTo(middle), await middle.changesTo(target)];
  const history = async () => steps.map((changes) => ({ changes }) as UpstreamCommit);
  const entry = {
    old: patchOf("1.patch", f(), f({ ...patched })).changes,
    now: [],
    taken: isNamed ? steps[0] : undefined,
  };
  const [{ lost, joined }] = await audit([entry], { base, target, history });
  return lineCounts({ lost: [...lost, ...joined], undone: [] }).lost;
}

test.each([true, false])(
  "a dropped patch costs only what upstream never made (its commit is known: %s)",
  async (isNamed) => {
    const reworded = { 5: "call(context, a, b);" };
    expect(await costOfDrop(FIX, FIX, reworded, isNamed)).toBe(0);
    expect(await costOfDrop(FIX, { ...FIX, 20: "more" }, reworded, isNamed)).toBe(0);
    expect(await costOfDrop({ ...FIX, 30: "my own" }, FIX, reworded, isNamed)).toBe(2);
  },
);
