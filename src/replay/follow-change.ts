import { countWhile } from "../base/collections.js";
import type { FileVersion } from "../base/version.js";
import type { TreeEntry } from "../objects/model.js";
import type { Edit, Range } from "../patch/model.js";
import type { ChangeProbe, Presence } from "./change-probe.js";
import { mapPosition } from "./changes.js";
import type { Outline, Timeline, Touch } from "./timeline.js";

/** What one commit did to a change. */
export interface Effect {
  touch: Touch;
  was: Presence;
  is: Presence;
  /** It takes some of the change out of the file, and does nothing else to it. */
  isOnlyUndoing: boolean;
}

interface Sighting {
  presence: Presence;
  places: Range[];
}

/**
 * What commits did to a change. Finding the change in a version takes a merge of the whole file, so its places are
 * carried through each commit that edits other lines, and such a commit is left out. `isThorough` leaves none out.
 */
export async function* effectsOn(
  probe: ChangeProbe,
  touches: readonly Touch[],
  timeline: Timeline,
  isThorough = false,
): AsyncGenerator<Effect> {
  const sightings = new Map<string | undefined, Sighting>();
  const keyOf = (entry: TreeEntry | undefined): string | undefined => entry && entry.mode + entry.id;
  const sight = async (touch: Touch, side: "before" | "after"): Promise<Sighting> => {
    const known = sightings.get(keyOf(touch[side]));
    if (known) return known;
    const version: FileVersion | undefined = await timeline.version(touch[side]);
    const sighting = { presence: probe.presenceIn(version), places: probe.placesIn(version) };
    sightings.set(keyOf(touch[side]), sighting);
    return sighting;
  };
  const outlines = await timeline.outlines(touches);
  for (const [n, touch] of touches.entries()) {
    const outline = outlines[n];
    const { presence: was, places } = await sight(touch, "before");
    const mayUndo = isThorough || probe.mayBeOnlyUndoneBy(outline);
    if (outline && !mayUndo && !meets(outline.edits, places)) {
      const moved = places.map(({ start, end }) => ({
        start: mapPosition(start, outline.edits, "start"),
        end: mapPosition(end, outline.edits, "end"),
      }));
      if (!sightings.has(keyOf(touch.after))) sightings.set(keyOf(touch.after), { presence: was, places: moved });
      continue;
    }
    const { presence: is } = await sight(touch, "after");
    const [versions] = mayUndo && is !== "in" ? await timeline.read([touch]) : [];
    const isOnlyUndoing = versions !== undefined && probe.isOnlyUndoneBy(versions.before, versions.after);
    yield { touch, was, is, isOnlyUndoing };
  }
}

/** Whether one of these lines comes through all the commits unedited. */
export function oneSurvives(lines: readonly number[], outlines: readonly (Outline | undefined)[]): boolean {
  return lines.some((first) => {
    let line = first;
    return outlines.every((outline) => {
      const passed = countWhile(outline?.edits ?? [], ({ a }) => a.end <= line);
      const [previous, next] = [outline?.edits[passed - 1], outline?.edits[passed]];
      if (!outline || (next && next.a.start <= line)) return false;
      if (previous) line += previous.b.end - previous.a.end;
      return true;
    });
  });
}

function meets(edits: readonly Edit[], places: readonly Range[]): boolean {
  return places.some(({ start, end }) => {
    const next = edits[countWhile(edits, ({ a }) => a.end < start)];
    return next !== undefined && next.a.start <= end;
  });
}
