import type { CommitReport, HunkReport, PatchReport, Report, TreeReport } from "../../src/report/schema.js";

export const commit = (subject = "Widen the buffer"): CommitReport => ({
  id: "c".repeat(40),
  subject,
  author: "Upstream",
  date: "2024-03-01T10:00:00Z",
});

export const hunk = (fields: Partial<HunkReport> = {}): HunkReport => ({
  path: "src/io.c",
  line: 12,
  patchLine: 7,
  status: "clean",
  fingerprint: `${fields.path}:${fields.patchLine}`,
  ...fields,
});

export const conflict = (fields: Partial<HunkReport> = {}): HunkReport =>
  hunk({
    status: "conflict",
    upstreamCommit: commit(),
    conflicts: [{ line: 14, base: ["int size = 64;"], upstream: ["int size = 128;"], patch: ["int size = 32;"] }],
    ...fields,
  });

export const proposal = (fields: Partial<HunkReport> = {}): HunkReport =>
  conflict({
    status: "proposed",
    method: "words",
    conflicts: [
      { line: 40, base: ["open(a);"], upstream: ["open(a, b);"], patch: ["start(a);"], proposal: ["start(a, b);"] },
    ],
    ...fields,
  });

export const sweep = (paths: string[], extended = false) => ({
  from: "open",
  to: "start",
  extended,
  newSites: paths.map((path) => ({ path, line: 9, text: "  open(c);" })),
});

export const patch = (file: string, fields: Partial<PatchReport> = {}): PatchReport => ({
  file,
  location: `patches/lib/${file}`,
  subject: "Shrink the buffer",
  status: "clean",
  hunks: [hunk()],
  sweeps: [],
  ...fields,
});

export const tree = (fields: Partial<TreeReport> = {}): TreeReport => ({
  name: "lib",
  manifest: "manifests/lib.yaml",
  outcome: "failed",
  from: { commit: "a".repeat(40), ref: "v1" },
  to: { commit: "b".repeat(40), ref: "v3" },
  patches: [],
  problems: [],
  warnings: [],
  ...fields,
});

export const report = (command: string, ...trees: TreeReport[]): Report => ({ version: 1, command, trees });

/** One of each status. */
export const drifted = (fields: Partial<TreeReport> = {}): TreeReport =>
  tree({
    behind: { commits: 40, pinOnly: 2, days: 90, releases: ["v2", "v3"] },
    newestClearRelease: "v2",
    patches: [
      patch("1.patch", {
        status: "conflict",
        upstreamStatus: "Pending",
        hunks: [hunk({ patchLine: 3 }), conflict(), proposal({ path: "src/net.c", line: 38, patchLine: 20 })],
        sweeps: [sweep(["src/new.c"])],
      }),
      patch("2.patch", { status: "blocked", hunks: [hunk({ status: "blocked", blockedBy: "1.patch" })] }),
      patch("3.patch", {
        status: "upstreamed",
        method: "patch-id",
        upstreamCommit: commit("Close the file"),
        hunks: [hunk({ status: "upstreamed" })],
      }),
    ],
    releases: [
      { ref: "v2", commit: "d", needsPerson: false, patches: [{ file: "1.patch", status: "merged", newSites: 0 }] },
      { ref: "v3", commit: "b", needsPerson: true, patches: [{ file: "1.patch", status: "conflict", newSites: 1 }] },
    ],
    ...fields,
  });

export const HOSTILE = [
  "]]><script>window.ran = 1</script><img src=x onerror='window.ran = 1'>",
  "\x1b[2J\x9b2J\r\x00\x07\u202e\ufffe\ud800",
  "\n::error::forged\r\n ::stop-commands::x",
  "::warning::forged",
  "a ##[error]forged ###[group] ##vso[task.complete]",
  "@octocat fixes #12 GH-3 www.example.com https://example.com [a](b) ![a](b) | x",
  "``` `` ` ~~~ \\ \\| <!-- &amp; \" ' %0A,: {0} $& *a* _b_",
  "# a",
  "1. a",
  "---",
];

/** Reports that have the same foreign text in every field that can hold any. */
export function saturated(text: string): Report[] {
  const made = { ...commit(text), author: text };
  const problem = { code: "io", message: text, file: text, line: 3, hint: text };
  const lines = [text, "same", `${text}!`];
  const named = { path: text, newPath: text, note: text, blockedBy: text, upstreamCommit: made };
  const conflicts = [{ line: 1, base: lines, upstream: [text, "up"], patch: [], proposal: [text] }];
  const full = tree({
    name: text,
    manifest: text,
    repo: text,
    next: text,
    to: { commit: "b".repeat(40), ref: text },
    behind: { commits: 1, pinOnly: 1, days: 1, releases: [text] },
    newestClearRelease: text,
    releases: [{ ref: text, commit: "b", needsPerson: true, patches: [{ file: text, status: "merged", newSites: 1 }] }],
    problems: [problem],
    warnings: [problem],
    patches: [
      patch(text, {
        location: text,
        subject: text,
        note: text,
        status: "conflict",
        upstreamStatus: text,
        upstreamCommit: made,
        revertCommit: made,
        interdiff: [`  ${text}`, `## ${text}`],
        hunks: [
          conflict({ ...named, conflicts }),
          proposal({ ...named, conflicts }),
          conflict({ ...named, expected: lines, found: [text] }),
          hunk({ ...named, status: "merged", method: "fuzz" }),
        ],
        sweeps: [{ from: text, to: text, extended: false, newSites: [{ path: text, line: 1, text }] }],
      }),
    ],
  });
  return [
    { ...report("drift", full, tree({ outcome: "error", error: problem })), error: problem },
    report("rebase", { ...full, outcome: "done" }),
  ];
}
