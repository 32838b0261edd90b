import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { type Mode, Model } from "./model.js";
import { goesBack, pinIn, type Queue, VARIANTS } from "./model-oracle.js";
import { MEETINGS, MUDDLE, meet, WORK } from "./model-steps.js";
import { LINES } from "./model-upstream.js";

/** `PATCHQ_LONG=200 npx vitest run test/sequencer/model` tells that many stories of each kind. */
const LONG = Number(process.env.PATCHQ_LONG ?? 0);
const MODES: Mode[] = ["checkout", "files", "submodule"];

const nameIn = (steps: Record<string, [number, unknown]>) =>
  fc.oneof(...Object.entries(steps).map(([name, [weight]]) => ({ weight, arbitrary: fc.constant(name) })));
const stepIn = (steps: typeof WORK) => fc.tuple(nameIn(steps), fc.nat(11), fc.nat(LINES - 1));
const exactly = <T>(length: number, item: fc.Arbitrary<T>) => fc.array(item, { minLength: length, maxLength: length });

/** A story takes seconds, and its transcript is in the failure, so it is not shrunk. Each is a test, to be run alone. */
const stories = <T>(count: number, story: fc.Arbitrary<T>) =>
  fc.sample(fc.noBias(story), LONG || count).map((steps, n) => [n, MODES[n % MODES.length], steps] as const);

const tally = new Map<string, number>();
afterAll(() => {
  if (LONG)
    console.log(
      [...tally]
        .sort()
        .map(([what, count]) => `${count}\t${what}`)
        .join("\n"),
    );
});

test.each(stories(3, exactly(24, stepIn(MUDDLE))))(
  "muddle %i, in %s mode: no order of patchq's commands, git's and edits gives a wrong tree or loses a line",
  async (_, mode, steps) => {
    const model = new Model(mode, tally);
    await model.start();
    for (const [name, x, y] of steps) {
      model.count("steps");
      await MUDDLE[name][1](model, x, y);
    }
  },
);

const shifts = exactly(4, fc.array(stepIn(WORK), { minLength: 1, maxLength: 2 }));

test.each(stories(2, exactly(2, fc.tuple(nameIn(MEETINGS), fc.nat(11), shifts))))(
  "team %i, in %s mode: finished work and its merges give exactly the intended lines in every variant",
  async (_, mode, meetings) => {
    const model = new Model(mode, tally);
    await model.start();
    for (const [name, x, shifts] of meetings) {
      const left = [...shifts];
      const work = async () => {
        for (const [step, other, y] of left.pop() ?? []) {
          model.count("steps");
          // Most of a meeting's work is on one patch and its file, or the two sides would seldom touch.
          await WORK[step][1](model, other % 4 ? x % 3 : other, y);
        }
      };
      model.count("steps");
      await meet(model, name, work, x);
    }
  },
);

test("the oracle reads a pin with or without quotes", () => {
  expect([pinIn("commit: 14d1f07\n"), pinIn('commit: "0bd567f" # the pin\n')]).toEqual(["14d1f07", "0bd567f"]);
});

test("the oracle lets an edit into another variant only with its patch, whose `when` was given up", () => {
  const queue = (...list: [file: string, when: string, diff: string][]) =>
    ({
      entries: list.map(([file, when]) => ({ file, when })),
      patches: Object.fromEntries(list.map(([file, , diff]) => [file, diff])),
    }) as Queue;
  const old = queue(["1", "win", "-a\n+one"], ["2", "win", "+two"], ["3", "mac", "+three"]);
  const overruled = queue(["1", "mac", "-a\n+edited"], ["2", "win", "+two"], ["3", "mac", "+three\n+other"]);
  const preferred = queue(["2", "win", "-a\n+one\n+two"], ["3", "mac", "+three"]);
  const excused = (now: Queue, line: string) =>
    VARIANTS.filter((variant) => goesBack(old, overruled, preferred, now)(variant, line));
  const everywhere = queue(["2", "", "-a\n+edited\n+two"], ["3", "", "+three\n+other"]);
  expect([excused(everywhere, "edited"), excused(everywhere, "other")]).toEqual([["win"], []]);
  // Here the new `when` stands, and the edit has gone into another patch.
  expect(excused(queue(["1", "mac", "-a"], ["2", "win", "+two\n+edited"]), "edited")).toEqual([]);
});
