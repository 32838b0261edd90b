export interface SubmoduleSettings {
  url: string;
  branch?: string;
  /** `update = none`: git skips it when it updates submodules. */
  isOptional: boolean;
}

/** The submodules that have a URL, by path, from `git config -z --list` on a .gitmodules file. */
export function submodulesIn(settings: string): Map<string, SubmoduleSettings> {
  const values = new Map(settings.split("\0").map((row) => row.split("\n", 2) as [string, string]));
  const found = new Map<string, SubmoduleSettings>();
  for (const [key, path] of values) {
    const section = /^(submodule\..*\.)path$/s.exec(key)?.[1];
    const url = section && values.get(`${section}url`);
    if (!url) continue;
    found.set(path, {
      url,
      branch: values.get(`${section}branch`),
      isOptional: values.get(`${section}update`) === "none",
    });
  }
  return found;
}

/** Resolves `../x` from a repository's address, as git does. Any other address comes back as it is. */
export function joinAddress(parent: string, address: string): string {
  let [base, rest] = [parent.replace(/\/$/, ""), address];
  for (; /^\.\.?\//.test(rest); rest = rest.replace(/^\.\.?\//, "")) {
    if (rest.startsWith("../")) base = base.replace(/\/[^/:]*$|(?<=:)[^/:]*$/, "");
  }
  return rest === address ? address : `${base}${base.endsWith(":") ? "" : "/"}${rest}`;
}
