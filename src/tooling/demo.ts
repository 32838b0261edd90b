// Builds the example's upstream, a word counter with six releases, from docs/example into .demo/upstream.git.
// Its commits have the same ids on every machine, so manifests/demo.yaml can pin one.
import fs from "node:fs";
import { join } from "node:path";
import { required } from "../base/collections.js";
import type { FileChange } from "../base/version.js";
import { writeCommits } from "../git/commits.js";
import { setRefs } from "../git/repository.js";
import { git } from "../git/run.js";
import { listFiles, readBytes, remove } from "../system/files.js";

interface Change {
  subject: string;
  tag: string;
  edits: [path: string, find: string, replace: string][];
}

const HISTORY: Change[] = [
  { subject: "Count lines and words", tag: "v1.0.0", edits: [] },
  // A clean bump.
  { subject: "Optimise by default", tag: "v1.1.0", edits: [["Makefile", "-Wall", "-Wall -O2"]] },
  // Takes patch 1.
  {
    subject: "Do not lose the last word",
    tag: "v1.2.0",
    edits: [["src/count.c", "  }\n  return totals;", "  }\n  totals.words += in_word;\n  return totals;"]],
  },
  // A new site for the sweep of patch 2.
  {
    subject: "Warn when the output cannot be written",
    tag: "v1.3.0",
    edits: [
      [
        "src/main.c",
        "  return 0;",
        '  if (fflush(stdout) != 0) {\n    log_warn("cannot write the totals");\n  }\n  return 0;',
      ],
    ],
  },
  // Other words of the line that patch 3 changes: a proposal.
  {
    subject: "Mark the size as constant",
    tag: "v1.4.0",
    edits: [["src/count.c", "  size_t size = fread", "  const size_t size = fread"]],
  },
  // The same words that patch 4 changes: a true conflict.
  {
    subject: "Print the totals in columns",
    tag: "v2.0.0",
    edits: [
      [
        "src/report.c",
        '"%s: %ld lines, %ld words\\n", name, totals.lines, totals.words',
        '"%8ld %8ld %s\\n", totals.lines, totals.words, name',
      ],
    ],
  },
];

const example = join(import.meta.dirname, "../../docs/example");
const gitDir = join(process.argv[2] ?? ".", ".demo/upstream.git");
const files = new Map(
  listFiles(example).map((path) => [path, required(readBytes(join(example, path))).replaceAll("\r\n", "\n")]),
);

const commits = HISTORY.map(({ subject, edits }, month) => {
  for (const [path, find, replace] of edits) files.set(path, required(files.get(path)).replace(find, replace));
  const changes = [...files].map(([path, data]): FileChange => ({ path, after: { mode: "100644", data } }));
  const author = { name: "Example upstream", email: "upstream@example.com" };
  return { description: { subject, body: "", author, date: `${Date.UTC(2025, month, 1, 12) / 1000} +0000` }, changes };
});

remove(gitDir);
fs.mkdirSync(gitDir, { recursive: true });
await git(["init", "--quiet", "--bare", "--initial-branch=main", gitDir]);
const written = await writeCommits(gitDir, undefined, commits);
const tags = HISTORY.map(({ tag }, index) => [`refs/tags/${tag}`, required(written[index]).commit]);
await setRefs(gitDir, { ...Object.fromEntries(tags), "refs/heads/main": required(written.at(-1)).commit });
