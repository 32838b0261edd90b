import type { Pin } from "../manifest/pin.js";
import type { PinValueName, PinValues } from "./source.js";
import type { Upstream } from "./upstream.js";

export type { PinValueName, PinValues };

/**
 * The ways in which a build file may name a pin. A value that the pin does not have, such as the commit of a plain
 * archive, is missing. Upstream is asked only for a wanted value that neither the pin nor the cache has.
 */
export function pinValues(pin: Pin, upstream: Upstream, wanted: ReadonlySet<string>): Promise<PinValues> {
  return upstream.sourceOf(pin).values(pin, wanted);
}
