/** How often a method's proposal was what a distribution's maintainers did. docs/performance.md gives the method. */
export interface HitRate {
  right: number;
  wrong: number;
}

/** By the method of a hunk's or a patch's proposal. A method that is missing has not been measured. */
export const HIT_RATES: ReadonlyMap<string, HitRate> = new Map([["adjacent", { right: 10, wrong: 11 }]]);

const RELIABLE = { share: 0.85, cases: 5 };

/** Whether a method was right often enough, in enough cases, to suggest accepting its proposals unseen. */
export function isReliable(method: string): boolean {
  const { right, wrong } = HIT_RATES.get(method) ?? { right: 0, wrong: 0 };
  return right + wrong >= RELIABLE.cases && right >= RELIABLE.share * (right + wrong);
}
