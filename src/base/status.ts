/** The statuses of a hunk or a patch, worst first. */
export const STATUSES = ["conflict", "blocked", "proposed", "merged", "clean", "upstreamed"] as const;

export type Status = (typeof STATUSES)[number];

export function needsPerson(status: Status): boolean {
  return status === "conflict" || status === "blocked" || status === "proposed";
}

/** A patch takes the worst status of its hunks; one that is only partly upstream is `merged`. */
export function worstStatus(statuses: readonly Status[]): Status {
  const worst = STATUSES.find((status) => statuses.includes(status)) ?? "clean";
  return worst === "clean" && statuses.includes("upstreamed") ? "merged" : worst;
}
