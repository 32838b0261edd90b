/** How often a method's proposal was what a distribution's maintainers did. docs/performance.md gives the method. */
export interface HitRate {
  right: number;
  wrong: number;
}

/** By the method of a hunk's or a patch's proposal. A method that is missing has not been measured. */
export const HIT_RATES: ReadonlyMap<string, HitRate> = new Map([
  ["subject", { right: 7, wrong: 0 }],
  ["cited", { right: 1, wrong: 0 }],
  ["nearby", { right: 10, wrong: 0 }],
  ["reworked", { right: 1, wrong: 0 }],
  ["obsolete", { right: 12, wrong: 2 }],
  ["contained", { right: 1, wrong: 0 }],
  ["deleted", { right: 6, wrong: 1 }],
  ["adjacent", { right: 12, wrong: 4 }],
  ["whitespace", { right: 2, wrong: 1 }],
  ["moved", { right: 2, wrong: 1 }],
  ["sweep", { right: 1, wrong: 1 }],
  ["words", { right: 2, wrong: 4 }],
  ["expression", { right: 0, wrong: 1 }],
]);

const RELIABLE = { share: 0.9, cases: 5 };

/** Whether a method was right often enough, in enough cases, to suggest accepting its proposals unseen. */
export function isReliable(method: string): boolean {
  const { right, wrong } = HIT_RATES.get(method) ?? { right: 0, wrong: 0 };
  return right + wrong >= RELIABLE.cases && right >= RELIABLE.share * (right + wrong);
}
