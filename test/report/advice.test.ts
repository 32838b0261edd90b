import { expect, it } from "vitest";
import { render } from "../../src/render/formats.js";
import { FORMATS } from "../../src/render/names.js";
import { commit, conflict, hunk, patch, proposal, report, tree } from "./reports.js";

const behind = { commits: 1, pinOnly: 0, days: 0, releases: [] };
const advised = patch("2.patch", {
  status: "conflict",
  hunks: [conflict()],
  advice: { action: "drop", reasons: ["the evidence \x1b[2J"], against: ["it lacks a line"] },
  touchedBy: [commit("Remove the option")],
});

it.each(FORMATS.filter((format) => format !== "json"))("%s gives advice, with its evidence and commits", (format) => {
  const first = patch("1.patch", { status: "conflict", hunks: [conflict({ path: "first.c" })] });
  const shown = render(report("drift", tree({ behind, patches: [first, advised] })), format);
  expect(shown).toMatch(/the evidence.*but it lacks a line.*Remove the option/s);
  expect(shown).not.toContain("\x1b");
  // JUnit keeps its cases in the queue's order.
  if (format !== "junit") expect(shown.indexOf("the evidence")).toBeLessThan(shown.indexOf("first.c"));
});

it("gives no advice about a patch that was dropped, and names the commits of one without advice", () => {
  const text = (fields: object) => render(report("drift", tree({ patches: [{ ...advised, ...fields }] })), "text");
  expect(text({ action: "dropped" })).not.toContain("the evidence");
  expect(text({ advice: undefined, touchedBy: [{ ...commit("Another"), id: "d".repeat(40) }] })).toContain("Another");
});

const forecast = (hunks: ReturnType<typeof hunk>[], format: (typeof FORMATS)[number] = "text") =>
  render(report("drift", tree({ behind, patches: [patch("1.patch", { status: hunks[0].status, hunks })] })), format);

it("suggests the safe proposals, and a review of the others", () => {
  const text = (...methods: string[]) => forecast(methods.map((method) => proposal({ method, path: method })));
  expect(text("adjacent", "words")).toMatch(
    /--to v3 --accept safe\n.*takes 1 proposal: adjacent.*\n.*Review 1 .*words/,
  );
  expect(text("words", "resolver")).not.toContain("--accept");
});

it("counts conflicts and gives their lines as the screen does, not by hunk", () => {
  const [open, proposed] = [conflict().conflicts ?? [], proposal().conflicts ?? []];
  const ofFile = [1, 2].map((patchLine) => hunk({ status: "conflict", path: "gone.c", patchLine }));
  const shown = forecast([conflict({ conflicts: [...open, ...proposed] }), conflict({ patchLine: 30 }), ...ofFile]);
  expect(shown).toContain("needs a person: 2 conflicts, 1 proposal");
  expect(shown).toContain("src/io.c:14");
});

it("does not count skipped hunks as merged", () => {
  const hunks = ["skipped", "skipped", "three-way"].map((method) => hunk({ status: "merged", method }));
  expect(forecast(hunks)).toContain("3 hunks: 2 skipped, 1 merged");
});

it.each(["text", "markdown", "html"] as const)("%s shows the edit that a proposal makes elsewhere", (format) => {
  const conflicts = [{ line: 3, base: ["a"], upstream: [], patch: ["b"], proposal: [], method: "moved" }];
  const movedEdits = [{ path: "<new>.c", before: ["limit"], after: ["unlimited"] }];
  const shown = forecast([proposal({ method: "moved", conflicts, movedEdits })], format);
  expect(shown).toMatch(/proposed change in .*new.*\.c.*unlimited/s);
  expect(shown).not.toMatch(format === "html" ? /<new>/ : /stay as they are/);
});
