import fc from "fast-check";
import stringWidth from "string-width";
import { describe, expect, it } from "vitest";
import { fromText } from "../../src/base/bytes.js";
import { draw, widthOf } from "../../src/tui/cells.js";
import { BINDINGS } from "../../src/tui/keys.js";
import { numbered } from "../support/git.js";
import { text, World } from "../support/world.js";
import { open, paused, twoConflicts } from "./screen.js";

const call = (name: string, size: string) => text({ 5: `total = ${name}(table, ${size});` });
const proposed = () => paused([call("sum", "512"), call("sum", "4096")], call("add", "512"), "Rename sum");
const oneLine = (base: string, patch: string, upstream: string) =>
  paused([text({ 5: fromText(base) }), text({ 5: fromText(patch) })], text({ 5: fromText(upstream) }));

describe("whole frames", () => {
  it("stacks the panes on a narrow screen, and puts the sides next to each other on a wide one", async () => {
    const screen = await open(await proposed());
    expect(screen.text()).toMatchSnapshot();
    expect(screen.resize(120, 24)).toMatchSnapshot();
  });

  it("shows both names of a file that each side renamed", async () => {
    const data = "one\ntwo\nthree\n";
    const screen = await open(await paused([{ "old.c": data }, { "mine.c": data }], { "new.c": data }));
    expect(screen.text()).toMatch(/1 upstream.*\nnamed new\.c\n(?:.*\n)*.*2 patch.*\nnamed mine\.c\n/);
  });

  it("shows a hunk that fails at its own pin beside the nearest lines", async () => {
    const world = new World();
    const patch = world.upstream.diff(text({ 4: "stale" }), text({ 4: "stale", 6: "patched" }));
    world.declare(world.upstream.commit(text()), { "1.patch": patch });
    await world.exits(3, "resolve");
    const screen = await open(world, 120, 30);
    expect(screen.text()).toMatchSnapshot();
    await screen.press("Enter c");
    expect(await world.rebuilt()).toEqual(text({ 6: "patched" }));
  });

  it("offers plain choices for a binary file and for a deleted one", async () => {
    const world = await paused(
      [
        { gone: numbered(3), logo: "\0a" },
        { gone: numbered(3, { 2: "patched" }), logo: "\0bb" },
      ],
      { logo: "\0ccc" },
    );
    const screen = await open(world);
    expect(screen.text()).toMatchSnapshot();
    expect(await screen.press("1")).toMatchSnapshot();
    await screen.press("2 c");
    expect(await world.rebuilt()).toEqual({ logo: "\0bb" });
  });

  it("lists the queue, and opens a later patch to read", async () => {
    const world = await paused(
      [text(), text({ 5: "a" }), text({ 5: "a", 15: "b" }), text({ 5: "a", 15: "b", 30: "c" })],
      text({ 5: "early", 30: "late" }),
    );
    const screen = await open(world, 80, 16);
    expect(await screen.press("o")).toMatchSnapshot();
    expect(await screen.press("G Enter")).toMatchSnapshot();
    expect(await screen.press("Esc g j Enter")).toContain("conflict 1 of 1");
  });

  it("shows the upstream commit's message and diff", async () => {
    const world = await paused([text(), text({ 5: "patched" })], text({ 5: "early" }), "Rework\n\nIt was slow.");
    expect(await (await open(world)).press("v")).toMatchSnapshot();
  });

  it("lists every key under ?", async () => {
    const help = await (await open(await twoConflicts(), 80, 60)).press("?");
    for (const binding of Object.values(BINDINGS)) expect(help).toContain(binding.help);
  });
});

describe("text as upstream has it", () => {
  it("marks changed words with reverse video, with or without colour", async () => {
    const world = await proposed();
    const [plain, coloured] = [(await open(world)).painted(), (await open(world, 80, 24, true)).painted()];
    expect(plain).toContain("\x1b[7m4096\x1b[27m");
    expect(plain).not.toContain("\x1b[32m");
    expect(coloured).toContain("\x1b[32m");
  });

  it("draws control characters, tabs and invisible characters, and obeys none", async () => {
    const screen = await open(await oneLine("a", "\x1b[2Jb\x07\u009b\u202e", "\t名前\tc\u200bd"));
    expect(screen.text()).toContain("+ ␛[2Jb␇<U+009B><U+202E>");
    expect(screen.text()).toContain(`+ ${" ".repeat(8)}名前    c<U+200B>d`);
    expect(screen.painted()).not.toContain("\x1b[2J");
  });

  it("hides CRLF where every line has it, and shows it where only one side does", async () => {
    const crlf = (changes = {}) => ({ f: numbered(9, changes).replaceAll("\n", "\r\n") });
    const world = await paused([crlf(), crlf({ 5: "patched" })], crlf({ 5: "early" }));
    const screen = await open(world);
    expect(screen.text()).toContain("CRLF");
    expect(await screen.press("b")).not.toContain("␍");
    expect(world.files()).toEqual({ f: crlf({ 5: "early\npatched" }).f });
    expect((await open(await oneLine("a", "b", "a\r"))).text()).toContain("+ a␍");
  });

  it("opens a very long line at its change, and scrolls sideways from there", async () => {
    const long = (word: string) => `start ${"数 x ".repeat(20_000)}${word} end`;
    const screen = await open(await oneLine(long("old"), long("patched"), long("early")));
    const first = screen.text();
    expect(first).toMatch(/\+ ….*patched end/);
    expect(await screen.press("h h")).not.toContain("patched end");
    expect(await screen.press("l l l l")).toBe(first);
  });

  it("pages through a long conflict, and opens it at the line that the patch changes", async () => {
    const block = (name: string, last: string) => ({ f: `${numbered(60).replaceAll("line", name)}${last}\n` });
    const world = await paused(
      [block("old", "call(one, two, three)"), block("old", "call(one, two, patched)")],
      block("new", "call(one, two, three, early)"),
    );
    const screen = await open(world);
    expect(screen.text()).toContain("+ call(one, two, three, early)");
    expect(await screen.press(Array(40).fill("PgUp").join(" "))).toContain("- old 1\n");
    const zoomed = await screen.press("Tab Tab");
    expect(zoomed).toContain("+ call(one, two, patched)");
    expect(zoomed).not.toContain("── 1 upstream");
  });

  it("fills the window exactly, at any size and after any keys", async () => {
    const screen = await open(await oneLine("名前 = 1", `👩‍👩‍👧 é\t${"名".repeat(90)}`, "\x1b]0;x\x07 🇯🇵"));
    const key = fc.constantFrom(..."1 2 b r z Z d j l l h J Space Tab o ? Esc".split(" "));
    const sizes = [fc.integer({ min: 40, max: 170 }), fc.integer({ min: 14, max: 50 })] as const;
    const property = fc.asyncProperty(...sizes, key, async (columns, rows, pressed) => {
      screen.resize(columns, rows);
      const lines = (await screen.press(pressed)).split("\n");
      expect(lines).toHaveLength(rows);
      expect(Math.max(...lines.map((line) => stringWidth(line)))).toBeLessThanOrEqual(columns);
    });
    await fc.assert(property, { numRuns: 80 });
  });

  it("measures only the ends of a huge stretch, and says what it leaves out", () => {
    const spans = [{ text: `x${"𠀀".repeat(500_000)}y` }, { text: "new", isMarked: true }];
    expect(widthOf(spans)).toBeLessThan(10_000);
    expect(draw(spans, 3996, 40, false)).toBe("…𠀀⟨992004 characters not shown⟩𠀀𠀀𠀀 …");
    expect(draw(spans, widthOf(spans) - 7, 40, false)).toBe("…𠀀y\x1b[7mnew\x1b[27m");
  });

  it("cuts any text to the columns asked for", () => {
    const texts = fc.array(fc.oneof(fc.string({ unit: "binary" }), fc.string({ unit: "grapheme" })), { maxLength: 4 });
    const property = fc.property(texts, fc.nat(12), fc.integer({ min: 2, max: 20 }), (parts, from, width) => {
      const spans = parts.map((text) => ({ text }));
      const drawn = draw(spans, from, width, false);
      expect(drawn).not.toMatch(/\p{Cc}/u);
      expect(stringWidth(drawn)).toBeLessThanOrEqual(Math.min(width, Math.max(1, widthOf(spans) - from)));
    });
    fc.assert(property, { numRuns: 1000 });
  });
});
