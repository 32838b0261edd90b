import { expect, test } from "vitest";
import { findings } from "../../src/report/findings.js";
import type { HunkReport, PatchReport, TreeReport } from "../../src/report/schema.js";
import { commit, conflict, drifted, hunk, patch, sweep, tree } from "./reports.js";

const prints = (of: TreeReport) => findings(of).map(({ fingerprint }) => fingerprint);
const holding = (fields: Partial<PatchReport>) => tree({ patches: [patch("1.patch", fields)] });
const kinds = (of: TreeReport) => findings(of).map(({ kind }) => kind);

test("lists everything that needs a person", () => {
  const problem = { code: "stale", message: "stale" };
  const all = drifted({ error: problem, problems: [problem], warnings: [problem] });
  expect(kinds(all)).toEqual(["error", "problem", "conflict", "proposed", "sweep", "blocked"]);
  expect(kinds(holding({ sweeps: [sweep(["a"], true)] }))).toEqual([]);
});

test.each([
  ["cited", "proposed"],
  ["nearby", "proposed"],
  ["subject", "proposed"],
  ["reverted", "conflict"],
] as const)("a patch judged whole by %s is one finding", (method, status) => {
  const hunks = [hunk({ status, method }), hunk({ status, method, patchLine: 30 })];
  expect(kinds(holding({ status, method, hunks }))).toEqual([status]);
});

test("a patch's status that no hunk carries is a finding", () => {
  expect(kinds(holding({ status: "conflict", hunks: [] }))).toEqual(["conflict"]);
  expect(kinds(holding({ status: "conflict", hunks: [hunk({ status: "proposed" })] }))).toEqual([
    "conflict",
    "proposed",
  ]);
});

test("fingerprints differ between twins, trees and kinds", () => {
  const problem = { code: "stale", message: "stale" };
  const twins = holding({ status: "conflict", hunks: [conflict(), conflict()], sweeps: [sweep(["a", "a"])] });
  const all = [
    ...prints({ ...twins, problems: [problem, problem] }),
    ...prints({ ...twins, name: "other" }),
    ...prints(holding({ status: "proposed", hunks: [hunk({ status: "proposed" })] })),
  ];
  expect(new Set(all).size).toBe(11);
});

test("fingerprints survive shifted lines, new commits and a moved file", () => {
  const at = (line: number, fields: Partial<HunkReport>) => {
    const sites = { ...sweep([]), newSites: [{ path: "a", line, text: `${" ".repeat(line)}open(c);` }] };
    const hunks = [conflict({ line, patchLine: line, fingerprint: "f", ...fields })];
    const problems = [{ code: "stale", line, message: `written on ${`${line}a`.repeat(5)}, line ${line}` }];
    return prints({ ...holding({ status: "conflict", hunks, sweeps: [sites] }), problems, to: { commit: `${line}` } });
  };
  expect(at(8, { upstreamCommit: commit("Later"), newPath: "moved.c" })).toEqual(at(1, {}));
});

test("a twin that starts to conflict is new, and the other stays known", () => {
  const known = prints(holding({ status: "conflict", hunks: [hunk(), conflict()] }));
  const later = { ...holding({ status: "conflict", hunks: [conflict(), conflict()] }), known };
  expect(findings(later).map((finding) => finding.known)).toEqual([false, true]);
});
