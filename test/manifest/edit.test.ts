import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { editManifest, type NextEntry } from "../../src/manifest/edit.js";
import { parseManifest } from "../../src/manifest/manifest.js";

const [OLD, NEW] = ["a".repeat(40), "b".repeat(40)];
const UPSTREAM = `upstream:\n  repo: ../up\n  commit: ${OLD}\n`;
const FROM = `{repo: ../other, commit: ${OLD}, path: x.patch}`;
const parse = (source: string) => parseManifest("lib", "manifests/lib.yaml", source);

/** `queue` lists names; `old>new` renames, and `name!` loses its `from`. */
function edited(source: string, queue?: string[], pin: { id?: string; ref?: string } = {}) {
  const manifest = parse(source);
  const entries = (queue ?? manifest.patches.map(({ file }) => file)).map((word): NextEntry => {
    const [was, file = was] = word.replace(/!$/, "").split(">");
    const old = manifest.patches.find((entry) => entry.file === was);
    return { entry: { ...old, file, from: word.endsWith("!") ? undefined : old?.from }, was: old?.file };
  });
  return editManifest(manifest, { ...manifest.pin, ...pin }, entries);
}

describe("the pin", () => {
  it("changes in place, keeping quotes, comments and bytes that are not UTF-8", () => {
    const text = (id: string, ref: string) =>
      `\xef\xbb\xbf# caf\xe9 \xc2\xa0\r\nupstream:\r\n    commit:   '${id}'  # pinned\r\n    ref: "${ref}"\r\n    repo: ../up`;
    expect(edited(text(OLD, "v1"), undefined, { id: NEW, ref: "v2" })).toBe(text(NEW, "v2"));
  });

  it.each([
    [`${UPSTREAM}mode: files\n`, `${UPSTREAM}  ref: "1.10"\nmode: files\n`],
    [`upstream: {repo: ../up, commit: ${OLD}}\n`, `upstream: {repo: ../up, commit: ${OLD}, ref: "1.10"}\n`],
  ])("gains and loses a ref in %j", (without, withRef) => {
    expect(edited(without, undefined, { ref: "1.10" })).toBe(withRef);
    expect(edited(withRef, undefined, { ref: undefined })).toBe(without);
  });

  it.each([
    ["  ref:\n", "  ref: v2\n"],
    ["  ref: # none yet\n", "  ref: v2 # none yet\n"],
    ["  ref: ~\n", "  ref: v2\n"],
    ["  ref: >-\n    v1\n", "  ref: v2\n"],
  ])("fills %j", (before, after) => {
    expect(edited(`${UPSTREAM}${before}mode: files\n`, undefined, { ref: "v2" })).toBe(
      `${UPSTREAM}${after}mode: files\n`,
    );
  });
});

describe("the queue", () => {
  it.each([
    [
      "patches:\n  # why a\n  - a # A\n\n  # why b\n  - 'b'\n# end\n",
      ["b", "a"],
      "patches:\n\n  # why b\n  - 'b'\n  # why a\n  - a # A\n# end\n",
    ],
    ["patches:\n- a\n# fixes\n- b # B\n- c\n", ["a", "c", "d"], "patches:\n- a\n# fixes\n- c\n- d\n"],
    [
      "patches:\n  - 'a' # A\n  - file: b\n    strip: 0\n",
      ["a>it's", "b>no"],
      "patches:\n  - 'it''s' # A\n  - file: \"no\"\n    strip: 0\n",
    ],
    [
      `patches:\n  - file: a # A\n    from:\n      repo: ../o\n      commit: ${OLD}\n      path: p\n  - b\n`,
      ["a!", "b"],
      "patches:\n  - file: a # A\n  - b\n",
    ],
    [`patches:\n  - from: ${FROM}\n    file: a\n`, ["a!"], "patches:\n  - file: a\n"],
    ["patches: # none\n  - a\nfuzz: 1\n", [], "patches: [] # none\nfuzz: 1\n"],
    ["patches: [] # none\n", ["a"], "patches: # none\n  - a\n"],
    ["", ["a"], "patches:\n  - a\n"],
    ["...\n", ["a"], "patches:\n  - a\n...\n"],
    ["patches: [a, 'b']\n", ["b", "a", "c"], "patches: ['b', a, \"c\"]\n"],
    ["patches: [a]\n", ["a>x,y"], 'patches: ["x,y"]\n'],
    ["patches: [\n  a, # A\n  b, # B\n]\n", ["b", "a"], "patches: [\n  b, # B\n  a, # A\n]\n"],
    ["patches: [\n  a, # A\n  b # B\n]\n", ["a", "b", "c"], 'patches: [\n  a, # A\n  b, # B\n  "c"\n]\n'],
    ["patches: [\n  a, # A\n  b # B\n]\n", ["a"], "patches: [\n  a # A\n]\n"],
    ["patches:\n  - # a - b\n    file: a\n  - b", ["b", "a"], "patches:\n  - b\n  - # a - b\n    file: a\n"],
  ])("%j becomes %j", (before, queue, after) => {
    expect(edited(UPSTREAM + before, queue)).toBe(UPSTREAM + after);
    const crlf = (text: string) => (UPSTREAM + text).replaceAll("\n", "\r\n");
    expect(edited(crlf(before), queue)).toBe(crlf(after));
  });

  it("is refused, with the cause, where an alias would change with it", () => {
    const source = `upstream:\n  repo: ../up\n  commit: &pin ${OLD}\npatches:\n  - {file: a, from: {repo: ../up, commit: *pin, path: p}}\n`;
    expect(() => edited(source, undefined, { id: NEW })).toThrow("cannot be edited without disturbing it");
  });

  it("can be given any order, names and pin in any common style", () => {
    const lists = [
      'patches:\n  - a\n  # note\n  - file: b # note\n    strip: 0\n  -   "c"\n',
      `patches:\n- {file: a, from: ${FROM}}\n-\n  file: b\n\n- c`,
      `patches: [a, {from: ${FROM}, file: b}, 'c',]\n`,
      "patches:\n  [\n    a, # note\n    # note\n    b,\n    c # note\n  ]\n",
      "patches: [a, # note\n  b, c]\n",
      "patches:\n# note\n",
      "patches: ~\n",
      "patches: null # note",
      "patches:\n  []\n",
      "# note",
    ];
    const sources = [
      ...lists.flatMap((list) => [`---\n${UPSTREAM}${list}`, `${list}\n${UPSTREAM.trimEnd()}`]),
      `  upstream:\n    repo: ../up\n    commit: ${OLD}\n`,
      JSON.stringify({ upstream: { repo: "../up", ref: "v1", commit: OLD }, patches: ["a", { file: "b" }] }, null, 2),
      `{upstream: {repo: ../up, commit: ${OLD}}, } # {note}\n`,
    ];
    const words = fc.shuffledSubarray(["a!", "b>x: #y", "c>é", "new", "007", "- [z]"]);
    const ref = fc.constantFrom(undefined, "v1", "1.0", "a'b");
    const property = fc.property(fc.constantFrom(...sources), fc.boolean(), words, ref, (text, isCrlf, queue, ref) => {
      const result = edited(isCrlf ? text.replaceAll("\n", "\r\n") : text, queue, { id: NEW, ref });
      const { pin, patches } = parse(result);
      expect([pin.id, pin.ref]).toEqual([NEW, ref]);
      expect(patches.map(({ file }) => file)).toEqual(queue.map((word) => word.replace(/^.*>|!$/g, "")));
      expect(result).not.toMatch(isCrlf ? /(?<!\r)\n/ : /\r/);
    });
    fc.assert(property, { numRuns: 600 });
  });
});
