import { closest } from "fastest-levenshtein";
import { PatchqError } from "../base/error.js";
import { redact } from "../base/text.js";
import { isGlob } from "../manifest/upstream-schema.js";
import { ANY_VERSION, releasesAmong, releasesMatching, tagsOf } from "./releases.js";
import type { SourceContext } from "./source.js";
import { compareVersions } from "./versions.js";

export interface Resolved {
  id: string;
  tag?: string;
  branch?: string;
}

/** A tag, a branch, any other ref, a tag glob or a commit id, as a commit. */
export async function resolveRef(
  { cache, url }: Pick<SourceContext, "cache" | "url">,
  name: string,
  skip: readonly string[] = [],
): Promise<Resolved> {
  if (/^[0-9a-f]{40}$/i.test(name)) return { id: name.toLowerCase() };
  if (/^-|[\s\p{Cc}]|^$/u.test(name))
    throw new PatchqError("unknown-ref", `"${name}" is no name of a branch, tag or commit`);
  const refs = await cache.refs(url);
  const newest = isGlob(name) ? releasesMatching(refs, name, skip).at(-1) : undefined;
  if (newest) return { id: newest.commit, tag: newest.ref };
  const candidates = name === "HEAD" ? [name] : [name, `refs/tags/${name}`, `refs/heads/${name}`];
  const full = candidates.find((candidate) => refs.has(candidate));
  if (full)
    return {
      id: refs.get(full) ?? "",
      tag: /^refs\/tags\/(.+)/.exec(full)?.[1],
      branch: /^refs\/heads\/(.+)/.exec(full)?.[1],
    };
  const id =
    name === "HEAD" || name.startsWith("refs/")
      ? await cache.tip(url, name)
      : /^[0-9a-f]{7,39}$/i.test(name)
        ? await cache.expand(url, name)
        : undefined;
  if (id) return { id };
  const names = [...refs.keys()].map((ref) => ref.replace(/^refs\/(tags|heads)\//, ""));
  const hint = names.length > 0 ? `did you mean ${closest(name, names)}?` : undefined;
  throw new PatchqError(
    "unknown-ref",
    `${redact(url)} has no ${isGlob(name) ? "release that matches" : "branch, tag or commit"} ${name}`,
    { hint },
  );
}

export async function tagAt(
  { cache, url }: Pick<SourceContext, "cache" | "url">,
  id: string,
): Promise<string | undefined> {
  const tags = tagsOf(await cache.refs(url).catch(() => new Map())).flatMap(({ ref, commit }) =>
    commit === id ? [ref] : [],
  );
  return releasesAmong(tags, ANY_VERSION).at(-1) ?? tags.sort(compareVersions).at(-1);
}
