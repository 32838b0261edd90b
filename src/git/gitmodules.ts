export interface SubmoduleSettings {
  url: string;
  branch?: string;
  /** `update = none`: git skips it when it updates submodules. */
  isOptional: boolean;
}

/** The keys and values that `git config -z --list` prints. A key without a value is true. */
export function settingsIn(listing: string): [key: string, value: string][] {
  return [...listing.matchAll(/([^\n\0]+)(?:\n([^\0]*))?\0/g)].map(([, key = "", value = "true"]) => [key, value]);
}

/** The submodules that have a URL, by path, from `git config -z --list` on a .gitmodules file. */
export function submodulesIn(settings: string): Map<string, SubmoduleSettings> {
  const values = new Map(settingsIn(settings));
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
