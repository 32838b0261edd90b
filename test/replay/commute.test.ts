import fc from "fast-check";
import { expect, test } from "vitest";
import { required } from "../../src/base/collections.js";
import type { FileVersion } from "../../src/base/version.js";
import { applyPatch } from "../../src/patch/apply.js";
import { divideChange } from "../../src/patch/divide.js";
import { parsePatch } from "../../src/patch/parse.js";
import { writeDiff } from "../../src/patch/write.js";
import { extractPatches } from "../../src/replay/commute.js";
import { numbered } from "../support/git.js";

const file = (changes: Record<number, string>): FileVersion => ({ mode: "100644", data: numbered(60, changes) });

test("extracted patches make their own changes and no others, and need only patches that they touch", () => {
  const edit = fc.record({ line: fc.integer({ min: 1, max: 14 }), grows: fc.boolean(), isChosen: fc.boolean() });
  fc.assert(
    fc.property(fc.array(edit, { maxLength: 7 }), (edits) => {
      const named = edits.map((one, index) => ({ ...one, name: `p${index}` }));
      const after = (some: typeof named) =>
        file(Object.fromEntries(some.map(({ line, grows, name }) => [line, grows ? `${name}\n${name}+` : name])));
      const queue = named.map(({ name }, index) => ({
        file: name,
        changes: [{ path: "f", before: after(named.slice(0, index)), after: after(named.slice(0, index + 1)) }],
      }));
      const wanted: typeof named = [];
      for (const one of named.toReversed())
        if (one.isChosen || wanted.some(({ line }) => Math.abs(line - one.line) <= 1)) wanted.unshift(one);
      const chosen = new Set(named.flatMap(({ name, isChosen }) => (isChosen ? name : [])));
      const { patches, dependencies } = extractPatches(queue, chosen);
      expect(dependencies.map(({ file }) => file)).toEqual(
        wanted.flatMap(({ name }) => (chosen.has(name) ? [] : name)),
      );
      expect(patches.map(({ changes }) => changes)).toEqual(
        wanted.map((_, at) => [
          { path: "f", before: after(wanted.slice(0, at)), after: after(wanted.slice(0, at + 1)) },
        ]),
      );
    }),
    { numRuns: 300 },
  );
});

test("a divided change has the hunks that were not chosen in its middle", () => {
  const hunk = fc.record({ kind: fc.constantFrom("x", "x\ny\nz", "keep", "gone"), isChosen: fc.boolean() });
  fc.assert(
    fc.property(fc.array(hunk, { minLength: 1, maxLength: 6 }), (hunks) => {
      const only = (isIn: (one: (typeof hunks)[number]) => boolean): FileVersion => {
        const lines = hunks.flatMap((one, index) => {
          const line = index * 11 + 1;
          return isIn(one) ? [[line, one.kind === "keep" ? `line ${line}\nadded` : one.kind]] : [];
        });
        return { mode: "100644", data: file(Object.fromEntries(lines)).data.replaceAll("gone\n", "") };
      };
      const change = { path: "f", before: only(() => false), after: only(() => true) };
      const patch = parsePatch(writeDiff([change]), { file: "p" });
      const placed = applyPatch(patch, () => change.before).hunks.map(({ core }, index) => ({
        hunk: patch.sections[0].hunks[index],
        core: required(core),
        isChosen: hunks[index].isChosen,
      }));
      expect(divideChange(change, placed)?.[0].after).toEqual(only(({ isChosen }) => !isChosen));
    }),
  );
});
