import { once } from "../base/collections.js";
import { type Dialect, dialectOf, gitDialect } from "../patch/dialect.js";
import { showsHeadings } from "../patch/headings.js";
import type { Patch } from "../patch/model.js";
import type { TodoEntry } from "../state/plan.js";

/** How many patches are asked for what the nearest one does not show, such as its context size. */
const ASKED = 8;

interface Placed {
  item: TodoEntry;
  original?: Patch;
}

/** What the patches around one place in the queue look like. The one before counts most. */
export class Neighbours {
  private readonly places: Map<Placed, number>;
  private readonly dialects = new Map<Placed, Dialect>();
  private readonly anyShows = once(() => this.queue.some((patch) => headingsIn(patch) !== undefined));

  constructor(private readonly queue: readonly Placed[]) {
    this.places = new Map(queue.map((patch, index) => [patch, index]));
  }

  stripFor(patch: Placed): number {
    const [nearest] = this.around(patch);
    return nearest?.strip ?? 1;
  }

  /** Prefixes are of use only from a patch with the same strip level. */
  dialectFor(patch: Placed, strip: number): Dialect {
    const known = this.dialects.get(patch);
    if (known) return known;
    const samples: Patch[] = [];
    for (const other of this.around(patch)) {
      if (other.strip === strip && samples.unshift(other.original) === ASKED) break;
    }
    const dialect = samples.reduce((fallback, sample) => dialectOf(sample, fallback), gitDialect(strip));
    if (dialect.kind === "plain") dialect.hasHeadings = this.hasHeadings(patch);
    this.dialects.set(patch, dialect);
    return dialect;
  }

  /** The patch itself decides, or else the nearest that shows it. With no sign either way, names do no harm. */
  private hasHeadings(patch: Placed): boolean {
    const own = headingsIn(patch);
    for (const other of own === undefined && this.anyShows() ? this.around(patch) : []) {
      const shown = headingsIn(other);
      if (shown !== undefined) return shown;
    }
    return own ?? true;
  }

  /** The listed patches that hold a diff: those before `patch`, nearest first, and then those after it. */
  private *around(patch: Placed): Generator<Required<Placed> & { strip: number }> {
    const at = this.places.get(patch) ?? this.queue.length;
    for (let step = 1; step < this.queue.length; step++) {
      const { item, original } = this.queue[step <= at ? at - step : step] ?? {};
      if (item?.listed && original?.sections.length) yield { item, original, strip: stripOf(item) };
    }
  }
}

function headingsIn({ item, original }: Placed): boolean | undefined {
  return original && showsHeadings(original, item.was ?? item.changes);
}

export function stripOf(entry: TodoEntry): number {
  return (entry.action === "add" ? entry.strip : entry.listed?.strip) ?? 1;
}
