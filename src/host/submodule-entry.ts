// A gitlink is of no use to a clone without its entry in .gitmodules. That file may also have other people's work.

import fs from "node:fs";
import { join, posix } from "node:path";
import { type Bytes, fromText, type Text, toText } from "../base/bytes.js";
import { settingsIn } from "../git/gitmodules.js";
import { readBytes, remove } from "../system/files.js";
import type { Host } from "./host.js";

export interface SubmoduleEntry {
  /** .gitmodules, from the project's root. */
  file: Text;
  /** `submodule.NAME`. */
  section: Text;
  /** By their whole keys. */
  settings: [key: Text, value: Text][];
  /** Where the last commit has this submodule, if it has been moved since. */
  movedFrom?: Text;
}

/**
 * The entry that a commit needs for its submodule of the repository at `url`, unless the last commit's will do. One that
 * the disk lacks too is added there. Any other change of an address stays out, since a CI may have put a token into it.
 */
export async function entryToCommit(host: Host, tree: Text, url: Text): Promise<SubmoduleEntry | undefined> {
  const [file, path] = [posix.relative(`/${host.prefix}`, "/.gitmodules"), host.prefix + tree];
  const disk = `--file=${join(host.root, file)}`;
  const [all, now] = [await settingsAt(host, "--blob=HEAD:.gitmodules"), await settingsAt(host, disk)];
  const committed = entryAt(all, path);
  if (!committed && !entryAt(now, path)) {
    let section = `submodule.${path}`;
    // A submodule that was moved keeps its name.
    while ([...all, ...now].some(([key]) => key === `${section}.path`)) section += "+";
    for (const [key, value] of Object.entries({ path, url })) {
      await host.git(["config", disk, "--", `${section}.${key}`, value]);
      now.push([`${section}.${key}`, value]);
    }
  }
  const entry = entryAt(now, path);
  const isUpstream = (one?: Text): boolean => one?.replace(ENDING, "") === url.replace(ENDING, "");
  if (!entry || (committed && (isUpstream(committed.url) || !isUpstream(entry.url)))) return undefined;
  const was = new Map(all).get(`${entry.section}.path`) ?? path;
  return { ...entry, file, movedFrom: was === path ? undefined : posix.relative(`/${host.prefix}`, `/${was}`) };
}

const ENDING = /(\.git)?\/?$/;

/** Puts the entry into the index's .gitmodules, and leaves the rest of that as it is, and one with a conflict too. */
export async function stageEntry(host: Host, { file, section, settings }: SubmoduleEntry): Promise<void> {
  if ((await host.git(["ls-files", "--unmerged", "--", ":/.gitmodules"])) !== "") return;
  const [scratch, disk] = [`${host.indexFile}-gitmodules-${process.pid}`, join(host.root, file)];
  const listed = async (one: string): Promise<string> => (await settingsAt(host, `--file=${one}`)).sort().join("\0");
  try {
    fs.writeFileSync(scratch, await host.git(["cat-file", "blob", ":.gitmodules"], { allow: [128] }), "latin1");
    await host.git(["config", `--file=${scratch}`, "--remove-section", "--", section], { allow: [128] });
    for (const [key, value] of settings) await host.git(["config", `--file=${scratch}`, "--add", "--", key, value]);
    // The disk's file has the order and the comments that a person chose.
    const input: Bytes = readBytes((await listed(scratch)) === (await listed(disk)) ? disk : scratch) ?? "";
    const id = (await host.git(["hash-object", "-w", "--stdin", `--path=${file}`], { input })).trim();
    await host.git(["update-index", "-z", "--index-info"], { input: fromText(`100644 ${id}\t.gitmodules\0`) });
  } finally {
    remove(scratch);
  }
}

type Settings = SubmoduleEntry["settings"];

/** None, if there is no such file. */
async function settingsAt(host: Host, place: string): Promise<Settings> {
  return settingsIn(toText(await host.git(["config", "-z", "--list", place], { allow: [128] })));
}

function entryAt(all: Settings, path: Text): { section: Text; settings: Settings; url?: Text } | undefined {
  const sectionOf = (key: Text): Text => key.slice(0, key.lastIndexOf("."));
  const [key] = all.findLast(([one, value]) => /^submodule\..*\.path$/s.test(one) && value === path) ?? [];
  if (key === undefined) return undefined;
  const section = sectionOf(key);
  const settings = all.filter(([one]) => sectionOf(one) === section);
  return { section, settings, url: new Map(settings).get(`${section}.url`) };
}
