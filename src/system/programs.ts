// Finds the programs that patchq starts. They often start inside upstream's tree, where Windows looks for a bare name
// first, as any system does for a relative entry of the PATH. So each is started by its whole path.
import fs from "node:fs";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import { execaSync } from "execa";
import { PatchqError } from "../base/error.js";
import { ifPossible } from "./files.js";

/** A program and its arguments. */
export type CommandLine = [program: string, args: string[]];

export const IS_WINDOWS = process.platform === "win32";
/** A batch file is left out, because cmd.exe would read its arguments as commands. */
const ENDINGS = IS_WINDOWS ? [".exe", ".com"] : [""];

const found = new Map<string, string>();

/** The whole path of a program in one of the PATH's absolute folders. */
export function findProgram(name: string): string | undefined {
  const { PATH = "/usr/bin:/bin" } = process.env;
  const key = `${name}\0${PATH}`;
  const path =
    found.get(key) ??
    PATH.split(delimiter)
      .map((folder) => (IS_WINDOWS ? folder.replaceAll('"', "") : folder))
      .filter((folder) => isAbsolute(folder))
      .flatMap((folder) => ENDINGS.map((ending) => join(folder, name + ending)))
      .find(isProgram);
  if (path) found.set(key, path);
  return path;
}

export function gitProgram(): string {
  const git = findProgram("git");
  if (git) return git;
  throw new PatchqError("git-missing", "git was not found on the PATH", { hint: "install git 2.39 or newer" });
}

/** Runs a command of the user's with `sh` on every system, as git does, so that one manifest serves a whole team. */
export function shellCommand(command: string, ...args: string[]): CommandLine {
  const shell = IS_WINDOWS ? (shellOfGit() ?? findProgram("sh")) : "/bin/sh";
  if (shell) return [shell, ["-c", command, ...args]];
  const hint = "install Git for Windows, which has one";
  throw new PatchqError("io", `there is no sh to run \`${command}\` with`, { hint });
}

/** Runs a setting such as `$EDITOR` with more arguments. One that is only a program's name or path needs no shell. */
export function settingCommand(setting: string, args: string[]): CommandLine {
  const isPath = isAbsolute(setting) && isProgram(setting);
  const program = isPath ? setting : /^[\w.+-]+$/.test(setting) && findProgram(setting.replace(/\.exe$/i, ""));
  // The arguments never become part of the command.
  return program ? [program, args] : shellCommand(`${setting} "$@"`, "sh", ...args);
}

/** Git for Windows has a shell, but puts only its cmd folder on the PATH. The one in bin also finds git's other tools. */
function shellOfGit(): string | undefined {
  const { stdout: helpers } = execaSync(gitProgram(), ["--exec-path"]);
  // As in C:/Program Files/Git/mingw64/libexec/git-core.
  const root = dirname(dirname(dirname(helpers)));
  return [join(root, "bin", "sh.exe"), join(root, "usr", "bin", "sh.exe")].find(isProgram);
}

function isProgram(path: string): boolean {
  const check = (): boolean => {
    fs.accessSync(path, fs.constants.X_OK);
    return fs.statSync(path).isFile();
  };
  return ifPossible(check) ?? false;
}
