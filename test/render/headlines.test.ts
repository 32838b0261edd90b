import { expect, test } from "vitest";
import { render } from "../../src/render/formats.js";
import { findings } from "../../src/report/findings.js";
import type { TreeReport } from "../../src/report/schema.js";
import { conflict, drifted, patch, report, sweep, tree } from "../report/reports.js";

const text = (command: string, fields: Partial<TreeReport>) => render(report(command, tree(fields)), "text");
const behind = (ref: string) => ({ problems: [{ code: "behind", message: `the pin is behind ${ref}` }] });

test("new sites alone need a person in drift, but do not stop a rebase", () => {
  const patches = [patch("1.patch", { sweeps: [sweep(["a.c", "b.c"])] })];
  expect(text("drift", { patches })).toContain("needs a person: 2 new sites\n");
  expect(text("rebase", { patches, outcome: "judged" })).toContain(
    "lib: moving to v3 (bbbbbbbbbb) would finish and leave 2 new sites uncovered (nothing was changed)\n",
  );
});

test.each(["drift", "rebase"])("%s says that a queue failing at its base was checked nowhere else", (command) => {
  const patches = [patch("1.patch", { status: "conflict", hunks: [conflict()] })];
  const shown = text(command, { patches, to: tree().from });
  expect(shown).toContain("the queue on v1 (aaaaaaaaaa) does not apply: 1 conflict; no other revision was checked");
  expect(shown).toContain("What to do\n  Run patchq resolve lib\n");
});

test("being behind is not said to need a person", () => {
  expect(text("drift", behind("v3"))).toContain("lib: the pin is behind; moving to v3 (bbbbbbbbbb) needs no person\n");
});

test("each release that the pin is behind is a finding of its own", () => {
  const prints = ["v1.1", "v1.2", "v1.2"].map((ref) => findings(tree(behind(ref)))[0].fingerprint);
  expect(new Set(prints).size).toBe(2);
});

test("a run that succeeds has no error annotation and no failed test", () => {
  const [passed, failed] = [report("drift", drifted({ outcome: "judged" })), report("drift", drifted())];
  expect(render(passed, "github")).toContain("::warning ");
  expect(render(passed, "github")).not.toContain("::error ");
  expect(render(passed, "junit")).not.toContain("<failure");
  expect(render(failed, "junit")).toContain("<failure");
});

test("Markdown leaves counts of methods as prose", () => {
  expect(render(report("drift", drifted()), "markdown")).toContain("words ×1");
});
