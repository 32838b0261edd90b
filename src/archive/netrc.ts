// Reads `.netrc` as curl does. The packages for it know neither quoted passwords nor `default`, or start gpg.
import fs from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { ifPossible } from "../system/files.js";

export interface Login {
  login: string;
  password: string;
}

interface Entry extends Partial<Login> {
  /** Not set for `default`. */
  machine?: string;
}

const ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t" };

/** The first entry for a host and, if one is given, a user. `orDefault` also takes the entry for all hosts. */
export function netrcLogin(host: string, user: string | undefined, orDefault: boolean): Login | undefined {
  const names = process.platform === "win32" ? [".netrc", "_netrc"] : [".netrc"];
  const paths = process.env.NETRC ? [process.env.NETRC] : names.map((name) => join(homedir(), name));
  const [text = ""] = paths.flatMap((path) => ifPossible(() => fs.readFileSync(path, "utf8")) ?? []);
  const entries = parseNetrc(text).filter(({ login = user, password }) => password && (!user || login === user));
  const found =
    entries.find(({ machine }) => machine === host.replace(/^\[|\]$/g, "")) ??
    entries.find(({ machine }) => orDefault && machine === undefined);
  return found && { login: found.login ?? user ?? "", password: found.password ?? "" };
}

export function parseNetrc(text: string): Entry[] {
  const entries: Entry[] = [];
  const token = /\s*(?:"((?:[^"\\]|\\.)*)"|(\S+))/y;
  const next = (): string | undefined => {
    const [, quoted, bare] = token.exec(text) ?? [];
    if (quoted === undefined && bare === undefined) token.lastIndex = text.length;
    return bare ?? quoted?.replace(/\\(.)/g, (_, letter: string) => ESCAPES[letter] ?? letter);
  };
  const skipPast = (end: RegExp): void => {
    end.lastIndex = token.lastIndex;
    token.lastIndex = end.test(text) ? end.lastIndex : text.length;
  };
  for (let word = next(); word !== undefined; word = next()) {
    const keyword = word.toLowerCase();
    if (keyword.startsWith("#")) skipPast(/\n/g);
    else if (keyword === "macdef") skipPast(/\n\r?\n/g);
    else if (keyword === "machine") entries.push({ machine: next()?.toLowerCase() ?? "" });
    else if (keyword === "default") entries.push({});
    else if (keyword === "account") next();
    else if (keyword === "login" || keyword === "password") Object.assign(entries.at(-1) ?? {}, { [keyword]: next() });
  }
  return entries;
}
