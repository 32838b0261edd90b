import { required } from "../../base/collections.js";
import { ignoring, PatchqError } from "../../base/error.js";
import { shellWord, shortId } from "../../base/text.js";
import { type Pin, pinName } from "../../manifest/pin.js";
import { findOccurrences } from "../../manifest/references/occurrences.js";
import { isUnique } from "../../queue/related/pin-reference.js";
import { isList, type Referrer, readReferenced, valuesOf } from "../../queue/related/referrer.js";

const NAMES_A_VERSION = ["commit", "ref", "version", "archive"];

/** For `refresh`: the pin that a person or a bot has put into a reference, if there is one. */
export async function pinInReferences(session: Referrer): Promise<Pin | undefined> {
  const { upstream, source, manifest } = session;
  const { references = [], pin } = manifest;
  const values = await valuesOf(session, pin);
  const found = new Map<string, Pin>();
  let isCertain = false;
  for (const reference of references.filter((one) => !isList(one))) {
    const { text, count = 1 } = reference;
    const data = readReferenced(session, reference);
    if (data === undefined || findOccurrences(data, text, [values]).length >= count) continue;
    const places = findOccurrences(data, text);
    const names = places
      .flatMap(({ fields }) => fields)
      .filter(({ name, value }) => NAMES_A_VERSION.includes(name) && value !== values[name])
      .map(({ name, value }) =>
        name === "version" && values.version && pin.ref ? pin.ref.replace(values.version, () => value) : value,
      );
    for (const name of new Set(names)) {
      // The same text may name another dependency, whose version upstream does not have.
      const named = await upstream.source
        .resolve(name, source.project.root)
        .then(async (one) => (await upstream.revision(one)).pin)
        .catch(ignoring("unknown-ref"));
      if (!named) continue;
      if (!found.get(named.id)?.ref) found.set(named.id, named);
      // Upstream may happen to have another dependency's version too.
      isCertain ||= places.length <= count || isUnique({ session, reference, data });
    }
  }
  const [first, second] = found.values();
  if (!first || (isCertain && !second)) return first;
  const names = [...found.values()].map((one) => pinName(one) ?? shortId(one.id));
  const message = second
    ? `the references name several new versions: ${names.join(", ")}`
    : `a reference names ${names[0]}, in a place that may be another dependency's`;
  throw new PatchqError("pin-mismatch", message, {
    file: manifest.file,
    line: manifest.lineOf("references"),
    hint: `say which is meant: patchq rebase ${session.word} --to ${shellWord(required(names[0]))}`,
  });
}
