import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { SaxesParser } from "saxes";
import { describe, expect, test } from "vitest";
import { render } from "../../src/render/formats.js";
import { FORMATS } from "../../src/render/names.js";
import { findings } from "../../src/report/findings.js";
import { type Report, reportSchema } from "../../src/report/schema.js";
import { conflict, drifted, HOSTILE, patch, report, saturated, tree } from "../report/reports.js";

const drift = report("drift", drifted());
const allKnown = drifted({ known: findings(drifted()).map(({ fingerprint }) => fingerprint) });
const unreachable = tree({ name: "far", outcome: "error", error: { code: "fetch-failed", message: "no route" } });
const markdown = new MarkdownIt({ html: true, linkify: true });

function elements(xml: string) {
  const found: Record<string, string>[] = [];
  const parser = new SaxesParser();
  parser.on("opentag", ({ name, attributes }) => found.push({ tag: name, ...attributes }));
  parser.write(xml).close();
  return found;
}

describe("foreign text stays text", () => {
  const OWN_MARKUP = /^(text|code_inline|fence|inline|(heading|paragraph|bullet_list|list_item|t\w+)_(open|close))$/;

  const FOLD = /^(<details><summary><code>([\p{L}\p{N}_.-]|&#\d+;)*<\/code><\/summary>|<\/details>)\n$/u;

  function check(one: Report) {
    for (const format of FORMATS) {
      const output = render(one, format, { verbose: true });
      expect(output, format).not.toMatch(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]|##(vso)?\[/u);
      if (format !== "github") expect(output, format).not.toMatch(/^\s*::/m);
    }
    for (const line of render(one, "github").trimEnd().split("\n")) {
      expect(line).toMatch(/^::(notice|warning|error) (file=[^,:]+,line=\d+,)?title=[^,:]+::/);
    }
    expect(elements(render(one, "junit")).map(({ tag }) => tag)).not.toContain("script");
    expect(render(one, "html").match(/<(script|img)/g)).toEqual(["<script"]);
    expect(JSON.parse(render(one, "json")).trees[0].patches).toEqual(one.trees[0]?.patches);

    const tokens = markdown.parse(render(one, "markdown"), {}).flatMap((token) => [token, ...(token.children ?? [])]);
    expect(tokens.filter(({ type, content }) => !OWN_MARKUP.test(type) && !FOLD.test(content))).toEqual([]);
    expect(tokens.filter(({ type, content }) => type === "text" && /[@#`|<]|GH-\d/.test(content))).toEqual([]);
    expect(tokens.filter(({ type }) => type === "heading_open" || type === "fence").length).toBeGreaterThan(3);
    expect(tokens.filter(({ tag }) => tag === "h1")).toEqual([]);
    const cells = tokens.flatMap(({ type }, index) => (type === "td_open" ? tokens[index + 1]?.content : []));
    expect(cells).toContain("merged +1");
  }

  test.each(HOSTILE)("%j", (text) => saturated(text).forEach(check));

  test("any mixture", () => {
    const unit = fc.constantFrom(..."`|\\ \n\t-+=:#[]<>*_@.1a)", "##[", "::", "@a", "```");
    const text = fc.string({ unit, minLength: 1, maxLength: 8 });
    fc.assert(
      fc.property(text, (one) => saturated(one).forEach(check)),
      { numRuns: 60 },
    );
  });
});

test.each(FORMATS)("%s shows no credentials", (format) => {
  const url = "https://me:hunter2@example.com/x.git?token=hunter2";
  const problem = { code: "fetch-failed", message: `no ${url}`, hint: `try ${url}`, file: url };
  const leaky = tree({ repo: url, next: url, error: problem, problems: [problem], warnings: [problem] });
  const output = render({ ...report("drift", leaky), error: problem }, format);
  expect(output).toContain("example.com");
  expect(output).not.toContain("hunter2");
});

test.each(FORMATS.filter((format) => format !== "text"))("%s shows errors and warnings", (format) => {
  const warned = tree({ warnings: [{ code: "tag-moved", message: "the tag moved" }] });
  const whole = { ...report("drift", warned, unreachable), error: { code: "usage", message: "bad flag" } };
  for (const message of ["the tag moved", "no route", "bad flag"]) expect(render(whole, format)).toContain(message);
});

test("json follows the schema", () => {
  expect(reportSchema.parse(JSON.parse(render(drift, "json")))).toEqual(drift);
});

describe("github", () => {
  test("points at the hunk's line in the patch file", () => {
    expect(render(drift, "github", { pathPrefix: "a,b/" })).toMatchInlineSnapshot(`
      "::notice title=patchq drift::lib: moving to v3 (bbbbbbbbbb) needs a person: 1 conflict, 1 blocked hunk, 1 proposal, 1 new site%0AThe pin, v1 (aaaaaaaaaa), is 40 commits and 90 days behind%0AThe pin has 2 commits that the target lacks%0A2 newer releases: v2, v3%0AThe newest release that needs no person is v2%0A3 patches: 1 conflict, 1 blocked, 1 upstreamed%0A5 hunks: 1 conflict, 1 blocked, 1 proposed, 1 clean, 1 upstreamed
      ::error file=a%2Cb/patches/lib/1.patch,line=7,title=lib%3A Conflict::1.patch conflicts with upstream at src/io.c:14%0Aupstream commit cccccccccc Widen the buffer (Upstream, 2024-03-01)
      ::error file=a%2Cb/patches/lib/2.patch,line=7,title=lib%3A Blocked hunk::2.patch is blocked by an earlier patch at src/io.c:12%0Awaits for 1.patch
      ::error file=a%2Cb/patches/lib/1.patch,line=20,title=lib%3A Proposal to review::1.patch has a proposal to review at src/net.c:40%0Awords: upstream and the patch changed different words of a line%0Aupstream commit cccccccccc Widen the buffer (Upstream, 2024-03-01)
      ::error file=a%2Cb/patches/lib/1.patch,line=1,title=lib%3A New sweep site::1.patch misses a new site of open → start at src/new.c:9%0A  open(c);
      "
    `);
  });

  test("points at the manifest for a borrowed patch", () => {
    const borrowed = { borrowed: true, location: "manifests/lib.yaml", hunks: [conflict()] };
    const output = render(report("drift", tree({ patches: [patch("1.patch", borrowed)] })), "github");
    expect(output).toContain("::error file=manifests/lib.yaml,line=1,");
  });

  test("only warns of what is known", () => {
    expect(render(report("drift", allKnown), "github").match(/^::\w+/gm)).toEqual([
      "::notice",
      ...Array(4).fill("::warning"),
    ]);
  });
});

describe("sarif", () => {
  const run = (of: Report) => JSON.parse(render(of, "sarif", { pathPrefix: "my dir", version: "1.2.3" })).runs[0];

  test("a result has a rule, a place and a fingerprint", () => {
    const { tool, results, invocations } = run(drift);
    expect(tool.driver.version).toBe("1.2.3");
    for (const { ruleId, ruleIndex } of results) expect(tool.driver.rules[ruleIndex].id).toBe(ruleId);
    expect(results[0].locations[0].physicalLocation).toMatchObject({
      artifactLocation: { uri: "my%20dir/patches/lib/1.patch" },
      region: { startLine: 7 },
    });
    expect(results[0].partialFingerprints["patchq/v1"]).toBe(findings(drifted())[0]?.fingerprint);
    expect(results[0]).not.toHaveProperty("baselineState");
    expect(invocations[0].executionSuccessful).toBe(true);
  });

  test("with a baseline every result has a state, and an error fails the invocation", () => {
    const { results, invocations } = run(report("drift", allKnown, drifted({ name: "b" }), unreachable));
    const states = results.map((one: Record<string, string>) => `${one.level} ${one.baselineState}`);
    expect(states).toEqual([...Array(4).fill("error new"), ...Array(4).fill("warning unchanged")]);
    expect(invocations[0].executionSuccessful).toBe(false);
  });

  test("a message holds no link or placeholder", () => {
    const { results } = run(report("check", tree({ problems: [{ code: "x", message: "[a](1) {0}" }] })));
    expect(results[0].message.text).toBe("\\[a\\](1) {{0}} \\[x\\]");
  });
});

test("gitlab issues have the required fields and distinct fingerprints", () => {
  const warning = { code: "stale", message: "stale" };
  const issues = JSON.parse(render(report("drift", drifted({ warnings: [warning, warning] })), "gitlab"));
  expect(issues[0]).toMatchObject({
    check_name: "patchq/conflict",
    description: expect.stringContaining("1.patch conflicts with upstream at src/io.c:14"),
    severity: "critical",
    location: { path: "patches/lib/1.patch", lines: { begin: 7 } },
  });
  expect(new Set(issues.map((issue: { fingerprint: string }) => issue.fingerprint)).size).toBe(6);
  expect(render(report("check", tree()), "gitlab")).toBe("[]\n");
});

test("junit has a case for each manifest and patch, and totals that add up", () => {
  const found = elements(render(report("drift", drifted(), unreachable), "junit"));
  expect(found[0]).toMatchObject({ tag: "testsuites", tests: "5", failures: "2", errors: "1" });
  expect(found.filter(({ tag }) => tag === "failure").map(({ message }) => message)).toEqual([
    "1 conflict, 1 proposal, 1 new site",
    "1 blocked hunk",
  ]);
  expect(elements(render(report("drift", allKnown), "junit"))[1]).toMatchObject({ failures: "0", skipped: "2" });
});

describe("markdown", () => {
  test("drift", () => {
    expect(render(report("drift", drifted({ next: "patchq resolve lib" })), "markdown")).toMatchInlineSnapshot(`
      "## lib: moving to \`v3\` (bbbbbbbbbb) needs a person: 1 conflict, 1 blocked hunk, 1 proposal, 1 new site

      - The pin, \`v1\` (aaaaaaaaaa), is 40 commits and 90 days behind
      - The pin has 2 commits that the target lacks
      - 2 newer releases: \`v2\`, \`v3\`
      - The newest release that needs no person is \`v2\`
      - 3 patches: 1 conflict, 1 blocked, 1 upstreamed
      - 5 hunks: 1 conflict, 1 blocked, 1 proposed, 1 clean, 1 upstreamed

      ### What to do

      - Run \`patchq rebase lib --to v3 --extend-sweeps\`
      - Review 1 proposal on the conflict screen: words ×1
      - \`--extend-sweeps\` covers 1 new site in 1 file
      - Resolve 1 conflict by hand, in \`src/io.c\`
      - 1 blocked hunk can be checked only after that

      ### Next

      - \`patchq resolve lib\`

      ### Conflicts

      - \`patches/lib/1.patch:7\`: \`src/io.c:14\`
        - upstream commit cccccccccc \`Widen the buffer\` (Upstream, 2024-03-01)

        \`\`\`diff
        upstream's change, at line 14:
        - int size = 64;
        + int size = 128;
        the patch's change:
        - int size = 64;
        + int size = 32;
        \`\`\`

      ### Blocked

      - \`patches/lib/2.patch:7\`: \`src/io.c:12\`
        - waits for \`1.patch\`

      ### Proposals

      - \`patches/lib/1.patch:20\`: \`src/net.c:40\`
        - words: upstream and the patch changed different words of a line
        - upstream commit cccccccccc \`Widen the buffer\` (Upstream, 2024-03-01)

        \`\`\`diff
        - open(a, b);
        + start(a, b);
        \`\`\`

      ### Already upstream

      - \`3.patch\`
        - patch-id: an upstream commit makes the same change
        - upstream commit cccccccccc \`Close the file\` (Upstream, 2024-03-01)

      ### New sites that the patches do not cover

      - \`1.patch\`: \`open\` → \`start\`
        - \`src/new.c:9\`

      ### Upstream status

      - \`1.patch\`: \`Pending\`

      ### Releases

      - 3 patches against 2 releases

      | patch | \`v2\` | \`v3\` |
      | --- | --- | --- |
      | \`1.patch\` | merged | conflict +1 |
      | needs a person | no | yes |

      +N: new sweep sites
      "
    `);
  });

  test.each([300, 20_000])("%i conflicts are cut between blocks, and later trees keep their answer", (length) => {
    const hunks = Array.from({ length }, (_, patchLine) => conflict({ patchLine }));
    const large = drifted({ patches: [patch("1.patch", { status: "conflict", hunks })] });
    const output = render(report("drift", large, drifted({ name: "last" })), "markdown");
    expect(output.length).toBeLessThanOrEqual(65_536);
    expect(output.length).toBeGreaterThan(60_000);
    const page = markdown.render(output);
    expect(page).toContain("<h2>last: ");
    expect(page).toContain("patchq rebase last");
    expect(page).toContain("<code>patches/lib/1.patch:299</code>");
    expect(page).toMatch(/<p><strong>Cut to fit:.*<\/p>\n$/);
  });
});
