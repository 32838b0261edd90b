import { describe, expect, it } from "vitest";
import { text } from "../support/world.js";
import { open, paused } from "../tui/screen.js";

const CONFLICTS = { 5: "patched five", 30: "patched thirty" };
const UPSTREAM = { 5: "early", 30: "late" };
const CLEAN = { 18: "merges" };

const stages = (w) => [1, 2, 3].map((stage) => w.inTree("show", `:${stage}:f`));
const mergetool = (w, command: string) =>
  w.inTree(
    "-c",
    `mergetool.own.cmd=${command}`,
    "-c",
    "mergetool.own.trustExitCode=true",
    "mergetool",
    "-y",
    "--tool=own",
  );

describe("a checkout's index during a pause", () => {
  it("has stages that differ only in the open conflicts, so a merge tool keeps the other answers", async () => {
    const w = await paused([text(), text({ ...CONFLICTS, ...CLEAN })], text(UPSTREAM));
    expect(stages(w)).toEqual([CLEAN, { ...CLEAN, ...UPSTREAM }, { ...CLEAN, ...CONFLICTS }].map((one) => text(one).f));
    await w.ok("resolve", "--take", "patch");
    expect(w.inTree("ls-files", "--unmerged")).toBe("");
    await w.ok("resolve", "--at", "2", "--take", "open");
    mergetool(w, 'cp "$LOCAL" "$MERGED"');
    await w.ok("resolve", "--continue");
    expect(await w.rebuilt()).toEqual(text({ ...CLEAN, 5: "patched five", 30: "late" }));
    expect(w.inTree("status", "--porcelain", "-uno")).toBe("");
  });

  it("follows the screen's answers, and is clean after --abort", async () => {
    const w = await paused([text(), text(CONFLICTS)], text(UPSTREAM));
    await (await open(w)).press("2 q");
    expect(stages(w)[0]).toBe(text({ 5: "patched five" }).f);
    await w.ok("resolve", "--abort");
    expect(w.inTree("status", "--porcelain")).toBe("");
  });

  it("takes upstream's whole file from a merge tool as an answer, not as a reset", async () => {
    const w = await paused(
      [
        { ...text(), g: "g\n" },
        { ...text(CONFLICTS), g: "patched\n" },
      ],
      { ...text(UPSTREAM), g: "g\n" },
    );
    mergetool(w, 'cp "$LOCAL" "$MERGED"');
    await w.ok("resolve", "--continue");
    expect(await w.rebuilt()).toEqual({ ...text(UPSTREAM), g: "patched\n" });
  });

  it("does not take a file whose answer was stashed for upstream's side", async () => {
    const queue = [
      { ...text(), g: "g\n" },
      { ...text(CONFLICTS), g: "patched\n" },
    ];
    const w = await paused(queue, { ...text(UPSTREAM), g: "g\n" });
    w.edit(text({ 5: "my answer" }));
    w.inTree("add", "f");
    w.inTree("stash", "push", "f");
    expect(await w.exits(3, "resolve", "--continue")).toContain("git stash pop");
  });

  it("saves an answer that is only staged", async () => {
    const w = await paused([text(), text(CONFLICTS)], text(UPSTREAM));
    const marked = w.read("vendor/lib/f");
    w.edit(text({ 5: "only staged" }));
    w.inTree("add", "f");
    w.edit({ f: marked });
    await w.ok("resolve", "--list");
    const [folder] = /\.patchq\/saved\/\S+/.exec(await w.ok("resolve", "--take", "patch", "--continue")) ?? [];
    expect(w.read(`${folder}/f`)).toContain("only staged");
  });

  it("shows a file that upstream deleted as git does, and takes git rm as the answer", async () => {
    const w = await paused(
      [
        { ...text(), g: "g\n" },
        { ...text(CONFLICTS), g: "patched\n" },
      ],
      { g: "g\n" },
    );
    expect(w.inTree("status", "--porcelain")).toContain("DU f");
    w.inTree("rm", "-q", "f");
    await w.ok("resolve", "--continue");
    expect(w.files()).toEqual({ g: "patched\n" });
  });
});
