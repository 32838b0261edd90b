import { stripVTControlCharacters } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { align, highlighted } from "../../src/render/align.js";
import { renderProblem, renderText } from "../../src/render/text.js";
import { findings } from "../../src/report/findings.js";
import { commit, conflict, drifted, hunk, patch, proposal, report, sweep, tree } from "../report/reports.js";

const pinned = { to: { commit: "a".repeat(40), ref: "v1" } };

test.each([
  ["apply", "done", "lib: applied 1 patch on v1 (aaaaaaaaaa)\n"],
  ["apply", "unchanged", "lib: already has 1 patch on v1 (aaaaaaaaaa)\n"],
  ["check", "judged", "lib: 1 patch applies on v1 (aaaaaaaaaa)\n"],
  ["export", "done", "lib: exported 1 patch\n"],
  ["apply", "error", "lib: apply could not run\n"],
] as const)("%s, %s, is one line, without what goes to stderr", (command, outcome, line) => {
  const problem = { code: "stale", message: "stale" };
  const error = outcome === "error" ? problem : undefined;
  const one = tree({ ...pinned, outcome, patches: [patch("1.patch")], warnings: [problem], next: "go on", error });
  expect(renderText(report(command, one))).toBe(line);
});

test("fuzz is always reported", () => {
  const patches = [patch("1.patch", { status: "merged", hunks: [hunk({ status: "merged", method: "fuzz" })] })];
  for (const command of ["apply", "check", "drift", "rebase"]) {
    const text = renderText(report(command, tree({ outcome: "done", patches })));
    expect(text).toContain("Placed with fuzz\n  patches/lib/1.patch:7: src/io.c:12\n");
  }
});

test("a failed apply shows expected beside found lines", () => {
  const hunks = [
    hunk({ status: "conflict", expected: ["a", "\tb", "c", "日本語"], found: ["a", "  b", "c", "x", "y"] }),
    hunk({ status: "conflict", patchLine: 30, expected: [`${"long ".repeat(9)}one`], found: [] }),
  ];
  const failed = tree({ ...pinned, patches: [patch("1.patch", { status: "conflict", hunks })] });
  expect(renderText(report("apply", failed), { width: 60 })).toMatchInlineSnapshot(`
    "lib: apply failed on v1 (aaaaaaaaaa): 2 conflicts; nothing was changed

    Conflicts
      patches/lib/1.patch:7: src/io.c:12
          expected | found at line 12
          a        | a
        ! →b       | ··b
          c        | c
        ! 日本語   | x
        !          | y

      patches/lib/1.patch:30: src/io.c:12
          expected                  | found nothing like it
        ! long long long long long  |
        ! long long long long one   |
    "
  `);
});

test("drift", () => {
  expect(renderText(report("drift", drifted()))).toMatchInlineSnapshot(`
    "lib: moving to v3 (bbbbbbbbbb) needs a person: 1 conflict, 1 blocked hunk, 1 proposal, 1 new site
      The pin, v1 (aaaaaaaaaa), is 40 commits and 90 days behind
      The pin has 2 commits that the target lacks
      2 newer releases: v2, v3
      The newest release that needs no person is v2
      3 patches: 1 conflict, 1 blocked, 1 upstreamed
      5 hunks: 1 conflict, 1 blocked, 1 proposed, 1 clean, 1 upstreamed

    What to do
      Run patchq rebase lib --to v3 --extend-sweeps
      Review 1 proposal on the conflict screen: words ×1
      --extend-sweeps covers 1 new site in 1 file
      Resolve 1 conflict by hand, in src/io.c
      1 blocked hunk can be checked only after that

    Conflicts
      patches/lib/1.patch:7: src/io.c:14
        upstream commit cccccccccc Widen the buffer (Upstream, 2024-03-01)
        upstream's change, at line 14:
        - int size = 64;
        + int size = 128;
        the patch's change:
        - int size = 64;
        + int size = 32;

    Blocked
      patches/lib/2.patch:7: src/io.c:12
        waits for 1.patch

    Proposals
      patches/lib/1.patch:20: src/net.c:40
        words: upstream and the patch changed different words of a line
        upstream commit cccccccccc Widen the buffer (Upstream, 2024-03-01)
        - open(a, b);
        + start(a, b);

    Already upstream
      3.patch
        patch-id: an upstream commit makes the same change
        upstream commit cccccccccc Close the file (Upstream, 2024-03-01)

    New sites that the patches do not cover
      1.patch: open → start
        src/new.c:9

    Upstream status
      1.patch: Pending

    Releases
      3 patches against 2 releases
                        v2      v3
        1.patch         merged  conflict +1
        needs a person  no      yes
        +N: new sweep sites
    "
  `);
});

test("the first screen of a large drift says what to do, on 80 columns", () => {
  const hunks = Array.from({ length: 76 }, (_, index) =>
    (index < 12 ? conflict : index < 30 ? proposal : hunk)({ path: `src/file${index}.c`, patchLine: index }),
  );
  const patches = [patch("1.patch", { status: "conflict", hunks, sweeps: [sweep(["a", "a", "b"])] })];
  const lines = renderText(report("drift", drifted({ patches, known: [] }))).split("\n");
  const screen = lines.slice(0, lines.indexOf("Conflicts") - 1);
  expect(screen.reduce((rows, line) => rows + Math.ceil((line.length || 1) / 80), 0)).toBeLessThanOrEqual(24);
  expect(screen.join("\n")).toMatch(/40 commits.*Review 18 proposals.*3 new sites in 2 files.*12 conflicts by hand/s);
  expect(lines.join("\n")).not.toContain("src/file75.c");
  expect(renderText(report("drift", drifted({ patches })), { verbose: true })).toContain("src/file75.c");
});

test("every tree's answer comes before any details", () => {
  const behind = { commits: 0, pinOnly: 0, days: 0, releases: [] };
  const trees = [
    drifted(),
    tree({ name: "b", outcome: "error" }),
    tree({ name: "c", outcome: "judged", ...pinned, behind }),
  ];
  for (const verbose of [false, true]) {
    const lines = renderText(report("drift", ...trees), { verbose }).split("\n");
    expect(lines.slice(0, 5).map((line) => line.split(" ")[0])).toEqual(["tree", "b", "lib", "c", ""]);
  }
});

test("the closing summary of a rebase", () => {
  const patches = [
    patch("1.patch", {
      status: "merged",
      action: "rewritten",
      hunks: [hunk(), hunk({ status: "merged", method: "three-way" }), hunk({ status: "merged", method: "words" })],
      sweeps: [sweep(["src/new.c"], true)],
      interdiff: ["## src/io.c", "-+start(a);", "++start(a, b);"],
    }),
    patch("2.patch", { action: "kept" }),
    patch("3.patch", { status: "upstreamed", action: "dropped", method: "patch-id", upstreamCommit: commit() }),
  ];
  expect(renderText(report("rebase", tree({ outcome: "done", patches })))).toMatchInlineSnapshot(`
    "lib: rebased from v1 (aaaaaaaaaa) to v3 (bbbbbbbbbb)
      3 patches: 1 rewritten, 1 kept, 1 dropped
      5 hunks: 2 merged, 3 clean

    Patches
      1.patch: rewritten; hunks: three-way ×1, words ×1
        words: upstream and the patch changed different words of a line
          src/io.c:12
        extended open → start to 1 new site
          src/new.c:9
        how the patch's own changes differ from before (first column: - old patch, + new patch):
        ## src/io.c
        -+start(a);
        ++start(a, b);

      3.patch: dropped
        patch-id: an upstream commit makes the same change
        upstream commit cccccccccc Widen the buffer (Upstream, 2024-03-01)
    "
  `);
});

test("a pause lists the conflicts, and a revert names both commits", () => {
  const whole = { status: "conflict", method: "reverted" } as const;
  const commits = { upstreamCommit: commit(), revertCommit: commit("Revert it") };
  const patches = [patch("1.patch", { ...whole, ...commits, hunks: [hunk(whole), hunk(whole)] })];
  expect(renderText(report("rebase", tree({ outcome: "paused", patches })))).toMatchInlineSnapshot(`
    "lib: paused while moving from v1 (aaaaaaaaaa) to v3 (bbbbbbbbbb): 1 conflict
      1 patch: 1 conflict
      2 hunks: 2 conflict

    Conflicts
      patches/lib/1.patch: the whole patch
        reverted: upstream took the patch, then reverted it
        upstream commit cccccccccc Widen the buffer (Upstream, 2024-03-01)
        reverted by cccccccccc Revert it (Upstream, 2024-03-01)
    "
  `);
});

test("a dry run says that nothing changed", () => {
  expect(renderText(report("rebase", tree({ outcome: "judged" })))).toContain("no person (nothing was changed)");
});

test("known findings are marked", () => {
  const known = findings(drifted()).flatMap(({ kind, fingerprint }) => (kind === "conflict" ? fingerprint : []));
  const text = renderText(report("drift", drifted({ known })));
  expect(text).toContain("Against the baseline: 3 new, 1 known");
  expect(text.match(/.*\(known\)/g)).toEqual(["  patches/lib/1.patch:7: src/io.c:14 (known)"]);
});

test("many releases are split into tables that fit", () => {
  const patches = ["1.patch", "2.patch"].map((file) => ({ file, status: "clean" as const, newSites: 0 }));
  const releases = Array.from({ length: 30 }, (_, n) => ({ ref: `v${n}.0`, commit: "", needsPerson: false, patches }));
  const table = renderText(report("drift", drifted({ releases })), { width: 60 }).split("\nReleases\n")[1] ?? "";
  expect(table.match(/v\d+\.0/g)).toHaveLength(30);
  expect(table).not.toMatch(/.{61}/);
});

test("colour changes nothing but colour", () => {
  const coloured = renderText(report("drift", drifted()), { color: true });
  expect(coloured).toContain("\x1b[31m");
  expect(stripVTControlCharacters(coloured).replace(/ +$/gm, "")).toBe(renderText(report("drift", drifted())));
});

test("a problem gives place, cause, code and hint, without credentials", () => {
  const message = "cannot reach https://me:secret@example.com/x\r\n::error::forged\n";
  const problem = { code: "fetch-failed", message, file: "manifests/lib.yaml", line: 2, hint: "patchq apply" };
  expect(renderProblem(problem, "error", {})).toBe(
    "error: manifests/lib.yaml:2: cannot reach https://example.com/x [fetch-failed]\n  \\::error::forged\n  hint: patchq apply\n",
  );
});

test("aligning and highlighting lose no character", () => {
  const lines = fc.array(fc.string({ unit: fc.constantFrom("a", "bb", " ", "(", "😀"), maxLength: 5 }));
  fc.assert(
    fc.property(lines, lines, (before, after) => {
      const runs = align(before, after).map(highlighted);
      const side = (name: "before" | "after") =>
        runs.flatMap((run) => run[name].map((pieces) => pieces.map(({ text }) => text).join("")));
      expect([side("before"), side("after")]).toEqual([before, after]);
    }),
  );
});

test("a cut report names a command that shows the rest", () => {
  const patches = Array.from({ length: 50 }, (_, n) => patch(`${n}.patch`, { action: "rewritten" }));
  const last = (more) =>
    renderText(report("rebase", tree({ patches, ...more })), { height: 24 })
      .split("\n")
      .at(-2);
  expect(last({ outcome: "done" })).toBe("For every patch: patchq review lib");
  expect(last({ outcome: "done", hostCommit: "c".repeat(40) })).toMatch(/review lib --since c{10}~1$/);
});
