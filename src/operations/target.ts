import { isAbsolute, relative, resolve, sep } from "node:path";
import { closest } from "fastest-levenshtein";
import { PatchqError } from "../base/error.js";
import { redact, shortId } from "../base/text.js";
import type { Pin } from "../project/pin.js";
import type { Project } from "../project/project.js";
import { compareVersions, isGlob, releasesMatching, tagsOf } from "../project/releases.js";
import { isUrl, locate, type Upstream } from "../project/upstream.js";
import type { Session } from "./session.js";

interface Resolved {
  id: string;
  tag?: string;
  branch?: string;
}

/** A tag, a branch, any other ref, a tag glob or a commit id, as a commit. */
export async function resolveRef({ cache, url }: Pick<Upstream, "cache" | "url">, name: string): Promise<Resolved> {
  if (/^[0-9a-f]{40}$/i.test(name)) return { id: name.toLowerCase() };
  if (/^-|[\s\p{Cc}]|^$/u.test(name))
    throw new PatchqError("unknown-ref", `"${name}" is no name of a branch, tag or commit`);
  const refs = await cache.refs(url);
  const newest = isGlob(name) ? releasesMatching(refs, name).at(-1) : undefined;
  if (newest) return { id: newest.commit, tag: newest.ref };
  const full = [name, `refs/tags/${name}`, `refs/heads/${name}`].find((candidate) => refs.has(candidate));
  if (full)
    return {
      id: refs.get(full) ?? "",
      tag: /^refs\/tags\/(.+)/.exec(full)?.[1],
      branch: /^refs\/heads\/(.+)/.exec(full)?.[1],
    };
  const id = name.startsWith("refs/")
    ? await cache.remote(url).ref(name)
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

/** Where a queue is to go: to `to`, or else as far as `track` has come. */
export async function targetPin(session: Session, to: string | undefined): Promise<Pin> {
  const { manifest, upstream } = session;
  const { pin } = manifest;
  if (pin.kind === "archive")
    return to === undefined
      ? pin
      : { ...(await archivePin(session.project, upstream, to, session.options.cwd)), subdir: pin.subdir };
  const { id, tag } = await resolveRef(upstream, to ?? manifest.track ?? "HEAD");
  const target = { ...pin, id, ref: tag ?? (id === pin.id ? pin.ref : undefined) };
  if (to !== undefined) return target;
  if (id !== pin.id && (await isBackwards(session, target))) {
    session.warn(
      "ahead-of-track",
      `the pin is already past ${tag ?? manifest.track ?? "upstream's HEAD"}, so it stays`,
    );
    return pin;
  }
  return id === pin.id && pin.ref ? pin : target;
}

async function isBackwards(session: Session, target: Pin): Promise<boolean> {
  const { upstream, manifest } = session;
  const version = target.ref && (await versionOfPin(session));
  if (target.ref && version) return compareVersions(target.ref, version) <= 0;
  const [from, to] = [await upstream.revision(manifest.pin), await upstream.target(target)];
  if ((await upstream.between(from, to)).length === 0) return true;
  // A release branch that forked before the pin has commits that the pin lacks, and is still the older one.
  return (
    target.ref !== undefined &&
    to.commit.committed < from.commit.committed &&
    (await upstream.between(to, from)).length > 0
  );
}

/** The tag that the pin stands for, whether or not the manifest says so. */
export async function versionOfPin({ manifest: { pin, track }, upstream }: Session): Promise<string | undefined> {
  if (pin.ref) return pin.ref;
  const refs = await upstream.cache.refs(upstream.url);
  return releasesMatching(refs, track && isGlob(track) ? track : "*[0-9]*").findLast(({ commit }) => commit === pin.id)
    ?.ref;
}

/** A tag that no longer points at the pin is reported and never followed. Being unable to ask is no fault. */
export async function warnIfTagMoved(session: Session, pin: Pin): Promise<void> {
  if (!pin.ref) return;
  const refs = await session.upstream.cache.refs(session.upstream.url).catch(() => undefined);
  const now = refs?.get(`refs/tags/${pin.ref}`);
  if (!now || now === pin.id) return;
  const { file } = session.manifest;
  const hint = `find out why; to follow it: patchq rebase ${session.word} --to ${pin.ref}`;
  const message = `the tag ${pin.ref} has moved: upstream has it at ${shortId(now)}, and the pin is ${shortId(pin.id)}`;
  session.warn("tag-moved", message, { file, line: session.manifest.lineOf("upstream", "ref"), hint });
}

export async function tagAt({ cache, url }: Upstream, id: string): Promise<string | undefined> {
  const tags = tagsOf(await cache.refs(url).catch(() => new Map())).filter(({ commit }) => commit === id);
  return tags
    .map(({ ref }) => ref)
    .sort(compareVersions)
    .at(-1);
}

/** Downloads an archive and pins it by its checksum. */
export async function archivePin(
  project: Project,
  upstream: Upstream,
  typed: string,
  cwd?: string,
  sha256?: string,
): Promise<Pin> {
  const { archiveCommit } = await import("../archive/commit.js");
  const source = sourceAsWritten(project, typed, cwd);
  return { kind: "archive", source, id: (await archiveCommit(upstream.cache, locate(project, source), sha256)).sha256 };
}

/** A path typed in the current folder goes into the manifest as one from the project's root, unless it was absolute. */
export function sourceAsWritten(project: Project, typed: string, cwd = "."): string {
  if (isUrl(typed)) return typed;
  const path = resolve(cwd, typed);
  if (isAbsolute(typed) && project.relative(path) === undefined) return path;
  return relative(project.root, path)
    .split(sep)
    .join("/")
    .replace(/^$|^(?=-|[^/]*:)/, "./");
}
