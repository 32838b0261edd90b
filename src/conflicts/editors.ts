import fs from "node:fs";
import { basename, join } from "node:path";
import { execa } from "execa";
import { toText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { isText } from "../base/version.js";
import { runMergetool } from "../git/mergetool.js";
import { userEnvironment } from "../git/run.js";
import { settingCommand } from "../system/programs.js";
import { lendingTerminal } from "../system/terminal.js";
import { withProjectLock } from "../transaction/lock.js";
import type { Conflicts } from "./conflicts.js";
import type { Entry } from "./model.js";

/** How editors are told of a line. One that is not listed gets the file alone, because it might open "+12". */
const AT_LINE: [RegExp, (file: string, line: number) => string[]][] = [
  [
    /^([gmn]?vi(m(\.\w+)?)?|nano|pico|emacs(client)?|mg|micro|kak|joe|ne|vis|mcedit|gedit|(sensible-)?editor)$/,
    (file, line) => [`+${line}`, file],
  ],
  [/^(code(-insiders)?|codium|cursor)$/, (file, line) => ["--goto", `${file}:${line}`]],
  [/^(subl|hx|helix|zed)$/, (file, line) => [`${file}:${line}`]],
  [/^(kate|mate|idea|clion)$/, (file, line) => ["--line", String(line), file]],
];

/** Opens an entry's file in the user's editor, and reads what was saved. No lock is held meanwhile. */
export async function editConflict(conflicts: Conflicts, entry: Entry, line?: number): Promise<void> {
  const { conflict, number } = entry;
  if (conflict.kind === "question" || !isText(conflicts.disk().read(conflict.path)))
    throw new PatchqError("usage", `conflict ${number} has no text file in the tree to edit`);
  conflicts.sync();
  const editor = process.env.VISUAL || process.env.EDITOR || (process.platform === "win32" ? "notepad" : "vi");
  const program = programOf(editor);
  const file = join(conflicts.session.workingCopy.worktree.folder, toText(conflict.path));
  const args = AT_LINE.find(([names]) => names.test(program))?.[1](file, line ?? conflicts.lineOf(entry) ?? 1) ?? [
    file,
  ];
  const options = { env: userEnvironment(), extendEnv: false, stdio: "inherit", reject: false } as const;
  const result = await lendingTerminal(() => execa(...settingCommand(editor, args), options));
  if (result.signal === "SIGINT") throw new PatchqError("interrupted", "interrupted");
  conflicts.sync();
  if (!result.failed) return;
  const cause = result.exitCode === 127 ? "was not found" : `failed (${result.signal ?? `exit ${result.exitCode}`})`;
  throw new PatchqError("io", `the editor \`${editor}\` ${cause}`, { hint: "name an editor in $VISUAL or $EDITOR" });
}

/** The editor's own name, from a path or a shell command. */
function programOf(editor: string): string {
  const path = fs.existsSync(editor) ? editor : /^\s*(?:"([^"]*)|'([^']*)|(\S*))/.exec(editor)?.slice(1).join("");
  return basename(path ?? "").replace(/\.(exe|cmd|bat)$/i, "");
}

/** Gives the open conflicts of an entry's file to the user's git mergetool, with upstream as LOCAL. */
export async function mergeConflict(conflicts: Conflicts, { conflict, number }: Entry): Promise<void> {
  if (conflict.kind === "question" || conflict.kind === "file")
    throw new PatchqError("usage", `conflict ${number} is not over lines, so a merge tool has nothing to merge`);
  conflicts.sync();
  const { session } = conflicts;
  const { path } = conflict;
  const [base, upstream, patch] = [
    conflicts.side(path, "base"),
    conflicts.side(path, "upstream"),
    conflicts.side(path, "patch"),
  ];
  const merged = conflicts.disk().read(path)?.data ?? "";
  if (merged === upstream) throw new PatchqError("usage", `${toText(path)} has no open conflict to merge`);
  const folder = fs.mkdtempSync(session.project.path(session.stateFile("merge-")));
  const inputs = { name: basename(toText(path)), base, upstream, patch, merged };
  const result = await runMergetool(inputs, folder, session.project.root);
  await withProjectLock(session.project, async () => conflicts.write(path, result, merged));
}
