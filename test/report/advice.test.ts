import { expect, it } from "vitest";
import { render } from "../../src/render/formats.js";
import { FORMATS } from "../../src/render/names.js";
import { HIT_RATES, isReliable } from "../../src/report/hit-rates.js";
import { commit, conflict, patch, proposal, report, tree } from "./reports.js";

const behind = { commits: 1, pinOnly: 0, days: 0, releases: [] };
const advised = patch("2.patch", {
  status: "conflict",
  hunks: [conflict()],
  advice: { action: "drop", reasons: ["the evidence \x1b[2J"] },
  touchedBy: [commit("Remove the option")],
});

it.each(FORMATS.filter((format) => format !== "json"))("%s gives advice, with its evidence and commits", (format) => {
  const first = patch("1.patch", { status: "conflict", hunks: [conflict({ path: "first.c" })] });
  const shown = render(report("drift", tree({ behind, patches: [first, advised] })), format);
  expect(shown).toMatch(/the evidence.*Remove the option/s);
  expect(shown).not.toContain("\x1b");
  // JUnit keeps its cases in the queue's order.
  if (format !== "junit") expect(shown.indexOf("the evidence")).toBeLessThan(shown.indexOf("first.c"));
});

it("gives no advice about a patch that was dropped, and names the commits of one without advice", () => {
  const text = (fields: object) => render(report("drift", tree({ patches: [{ ...advised, ...fields }] })), "text");
  expect(text({ action: "dropped" })).not.toContain("the evidence");
  expect(text({ advice: undefined, touchedBy: [{ ...commit("Another"), id: "d".repeat(40) }] })).toContain("Another");
});

it.each([...HIT_RATES])(
  "shows the hit rate of %s, and suggests accepting unseen only if it is reliable",
  (method, rate) => {
    const text = (...methods: string[]) => {
      const hunks = methods.map((method) => proposal({ method }));
      return render(
        report("drift", tree({ behind, patches: [patch("1.patch", { status: "proposed", hunks })] })),
        "text",
      );
    };
    expect(text(method)).toContain(`${rate.right} of ${rate.right + rate.wrong}`);
    expect(text(method).includes("--to v3 --accept-proposals")).toBe(isReliable(method));
    expect(text(method, "unmeasured")).not.toContain("--to v3 --accept-proposals");
  },
);
