// BitBake refuses a commit that is not on the branch that the recipe names.

import { toText } from "../../base/bytes.js";
import { isUnreachable } from "../../cache/remote.js";
import type { Pin } from "../../manifest/pin.js";
import type { Recipe } from "../../recipe/model.js";
import { PLAIN_WORD } from "../../recipe/recipes.js";
import type { Upstream } from "../../upstream/upstream.js";

const MOST_TRIED = 8;

/** Nothing, if the recipe's branch has the pin or upstream cannot say. Otherwise a likely branch that has it, if there is one. */
export async function otherBranch(
  upstream: Upstream,
  { origin: { branch, branchOption } }: Recipe,
  pin: Pin,
): Promise<{ name?: string } | undefined> {
  if (!branch || !branchOption || pin.kind !== "git") return undefined;
  const has = async (id: string | undefined): Promise<boolean> => {
    if (id === undefined || id === pin.id) return id === pin.id;
    const [tip, commit] = [await upstream.revision({ ...pin, id, subdir: undefined }), await upstream.target(pin)];
    return (await upstream.source.between(tip, commit)).length === 0;
  };
  try {
    const refs = await upstream.cache.refs(upstream.url);
    if (await has(refs.get(`refs/heads/${toText(branch)}`))) return undefined;
    for (const name of likelyBranches(refs, pin).slice(0, MOST_TRIED))
      if (await has(refs.get(`refs/heads/${name}`))) return { name };
    return {};
  } catch (thrown) {
    if (isUnreachable(thrown)) return undefined;
    throw thrown;
  }
}

/** Those that are named after the release's series, as 1.5.x or stable-1, then the usual ones, and then any that ends at the pin. */
function likelyBranches(refs: ReadonlyMap<string, string>, { id, ref = "" }: Pin): string[] {
  const numbersOf = (name: string): string => (name.match(/\d+/g) ?? []).map((number) => `${number}.`).join("");
  const names = [...refs.keys()]
    .flatMap((one) => /^refs\/heads\/(.+)/.exec(one)?.[1] ?? [])
    .filter((name) => PLAIN_WORD.test(name));
  const at = (commit: string | undefined): string[] =>
    names.filter((name) => refs.get(`refs/heads/${name}`) === commit);
  const series = names
    .filter((name) => numbersOf(name) !== "" && numbersOf(ref).startsWith(numbersOf(name)))
    .sort((a, b) => a.length - b.length);
  return [
    ...new Set([
      ...series,
      ...names.filter((name) => /^(main|master)$/.test(name)),
      ...at(refs.get("HEAD")),
      ...at(id),
    ]),
  ];
}
