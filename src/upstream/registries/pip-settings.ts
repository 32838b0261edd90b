// What pip would do for a package, as pip itself tells it.
import { execa } from "execa";
import type { Route } from "../../archive/route.js";
import { toText } from "../../base/bytes.js";
import { PatchqError } from "../../base/error.js";
import { redact } from "../../base/text.js";
import { callContext } from "../../system/call-context.js";
import { readBytes } from "../../system/files.js";
import { findProgram } from "../../system/programs.js";

const PUBLIC_INDEX = "https://pypi.org/simple/";
/** The sections that `pip install` reads. A later one overrides an earlier one. */
const SECTIONS = ["global", "install", ":env:"];
/** So does a later kind of file. */
const FILE_KINDS = ["global", "user", "site", "env"];
/** A value goes on until the next setting or file. */
const DEBUG_SETTING = /^ {4}([\w-]+\.[\w-]+):(.*(?:\r?\n(?! {4}[\w-]+\.[\w-]+:\s| {2}\S).*)*)/gm;
const DAY_MS = 86_400_000;

export interface PipSettings {
  indexes: string[];
  /** Pages and folders that list the files of any packages. */
  findLinks: string[];
  /** pip takes no file that was uploaded later. */
  before?: Date;
  route: Route;
}

/** `isPinned`: a checksum says which file is wanted, so the index need not be the right one. */
export async function pipSettings(folder: string, isPinned: boolean): Promise<PipSettings> {
  const pip = findProgram("pip") ?? findProgram("pip3");
  if (!pip && !isPinned && !process.env.PIP_INDEX_URL) {
    const hint = `install pip, or name the index, as in: PIP_INDEX_URL=${PUBLIC_INDEX}`;
    throw new PatchqError("fetch-failed", "pip is not on the PATH, and only pip knows which index to ask", { hint });
  }
  const settings = pip ? await askPip(pip, folder) : fromEnvironment();
  const get = (...keys: string[]): string | undefined =>
    SECTIONS.flatMap((section) => keys.map((key) => settings.get(`${section}.${key}`))).findLast(Boolean);
  const list = (key: string): string[] => get(key)?.split(/\s+/).filter(Boolean) ?? [];
  const isOff = /^(y|yes|t|true|on|1)$/i.test(get("no-index") ?? "");
  const [cert, cutoff] = [get("cert"), get("uploaded-prior-to")];
  return {
    indexes: isOff ? [] : [get("pypi-url", "index-url") ?? PUBLIC_INDEX, ...list("extra-index-url")],
    findLinks: list("find-links"),
    before: cutoff ? dateOf(cutoff) : undefined,
    route: { proxy: get("proxy"), certificates: cert ? [toText(readBytes(cert) ?? "")] : [] },
  };
}

/** `list` prints lines such as `global.index-url='URL'`, with Python's escapes. */
async function askPip(pip: string, cwd: string): Promise<Map<string, string>> {
  const unescaped = (text: string): string => text.replace(/\\(.)/g, (_, one) => ("nrt".includes(one) ? " " : one));
  const lines = (await pipConfig(pip, cwd, "list")).matchAll(/^([^=\s]+)=(['"])(.*)\2\r?$/gm);
  const listed = [...lines].map(([, key = "", , value = ""]) => [key, oneLine(unescaped(value))] as const);
  const settings = new Map(listed);
  if (listed.every(([key, value]) => settings.get(key) === value)) return settings;

  // Newer releases list what every file sets, by the file's name. Only `debug` tells which file that is.
  const parts = (await pipConfig(pip, cwd, "debug")).split(/^(?=\w+:\r?$)/m);
  for (const kind of FILE_KINDS) {
    const part = parts.find((one) => one.startsWith(`${kind}:`)) ?? "";
    for (const [, key = "", value = ""] of part.matchAll(DEBUG_SETTING)) settings.set(key, oneLine(value));
  }
  return settings;
}

/** These commands use no network. */
async function pipConfig(pip: string, cwd: string, command: "list" | "debug"): Promise<string> {
  // With `quiet` in its settings pip would print nothing, and with `verbose` other lines.
  const env = { PIP_QUIET: "0", PIP_VERBOSE: "0", PIP_NO_COLOR: "1", PYTHONIOENCODING: "utf-8" };
  const options = { cwd, env, stdin: "ignore", reject: false, all: true, cancelSignal: callContext().signal } as const;
  const { failed, stdout, all } = await execa(pip, ["config", command], options);
  callContext().signal?.throwIfAborted();
  if (failed) throw new PatchqError("fetch-failed", redact(`pip cannot tell its settings: ${all}`));
  return stdout;
}

function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

function fromEnvironment(): Map<string, string> {
  const variables = Object.entries(process.env).filter(([name]) => name.startsWith("PIP_"));
  return new Map(
    variables.map(([name, value = ""]) => [`:env:.${name.slice(4).toLowerCase().replaceAll("_", "-")}`, value]),
  );
}

/** A date, or a number of days such as `P7D`. */
function dateOf(value: string): Date {
  const days = /^P(\d+)D$/i.exec(value)?.[1];
  const date = new Date(days ? Date.now() - Number(days) * DAY_MS : value);
  if (Number.isNaN(date.getTime()))
    throw new PatchqError("fetch-failed", `pip's \`uploaded-prior-to\` is no date: ${value}`);
  return date;
}
