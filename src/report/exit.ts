import type { Problem, Report } from "./schema.js";

export const EXIT = { done: 0, finding: 1, couldNotRun: 2, paused: 3, bug: 70, interrupted: 130 } as const;

const BY_CODE: Record<string, number> = {
  paused: EXIT.paused,
  unresolved: EXIT.paused,
  bug: EXIT.bug,
  interrupted: EXIT.interrupted,
};
const WORST_FIRST = [EXIT.interrupted, EXIT.bug, EXIT.couldNotRun, EXIT.paused, EXIT.finding];

/** The exit code that a report stands for: the worst of its trees'. */
export function exitCodeOf({ trees, error }: Report): number {
  const ofError = ({ code }: Problem): number => BY_CODE[code] ?? EXIT.couldNotRun;
  const codes = trees.map(({ outcome, error }) =>
    error ? ofError(error) : outcome === "paused" ? EXIT.paused : Number(outcome === "failed"),
  );
  return error ? ofError(error) : (WORST_FIRST.find((code) => codes.includes(code)) ?? EXIT.done);
}
