import type { Host } from "./host.js";

/** Few enough for Windows' limit on a command line. */
const PATHS_A_CALL = 100;

/** Those of these text files in which `git add` would turn CRLF into LF. They need not exist yet. */
export async function losingCr(host: Host, paths: readonly string[]): Promise<string[]> {
  const setting = await host.run(["config", "--type=bool-or-str", "--default=false", "core.autocrlf"]);
  const unspecified = setting.trim() === "false" ? "unset" : "auto";
  const found: string[] = [];
  for (let start = 0; start < paths.length; start += PATHS_A_CALL) {
    const some = paths.slice(start, start + PATHS_A_CALL);
    // For each path and attribute in turn: the path, the attribute and its value.
    const fields = (await host.run(["check-attr", "-z", "text", "crlf", "eol", "--", ...some])).split("\0");
    const staged = await host.run(["ls-files", "-z", "--eol", "--", ...some.map((path) => `:(literal)${path}`)]);
    const hasCr = new Set(staged.split("\0").map((row) => /^i\/(?:crlf|mixed) [^\t]*\t(.*)$/s.exec(row)?.[1]));
    for (const [index, path] of some.entries()) {
      const values = [2, 5, 8].map((field) => fields[index * 9 + field]);
      const rule = values.find((value) => value !== "unspecified") ?? unspecified;
      // Where git guesses, it leaves a file alone that it has with CRLF already.
      if (rule !== "unset" && !(rule === "auto" && hasCr.has(path))) found.push(path);
    }
  }
  return found;
}
