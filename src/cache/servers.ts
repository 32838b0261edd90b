import pLimit, { type LimitFunction } from "p-limit";
import { getOrCreate } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import type { Problem } from "../report/schema.js";

/** How many trees may use one server at once. */
const AT_ONCE = 4;
/** After so many trees in a row get no answer from a server, its other trees do not wait for it. */
const MOST_FAILURES = 3;
const NO_ANSWER =
  /resolve host|Failed to connect|Connection refused|ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|nothing came|timed out|too slow/i;

/** Shares out one command's work among the servers of its trees. */
export class Servers {
  private readonly servers = new Map<string, { limit: LimitFunction; failures: Problem[] }>();
  private readonly limit: LimitFunction;

  constructor(jobs: number) {
    this.limit = pLimit(jobs);
  }

  /** A tree waits for its server before it takes one of the jobs, so a slow server holds up no other. */
  run<T extends { error?: Problem }>(address: string | undefined, work: () => Promise<T>): Promise<T> {
    const name = /^(?!file:)\w[\w+]*:\/\/(?:[^/]*@)?([^/]+)|^[^/@]+@([^/:]+):|^(pkg:\w+)\//
      .exec(address ?? "")
      ?.slice(1)
      .find(Boolean);
    if (!name) return this.limit(work);
    const { limit, failures } = getOrCreate(this.servers, name, () => ({ limit: pLimit(AT_ONCE), failures: [] }));
    return limit(() =>
      this.limit(async () => {
        const last = failures.at(-1);
        if (last && failures.length >= MOST_FAILURES)
          throw new PatchqError(
            "fetch-failed",
            `${name} was not asked, because it did not answer for ${MOST_FAILURES} other trees`,
            { hint: last.hint },
          );
        const result = await work();
        const { error } = result;
        if (error?.code === "fetch-failed" && error.message.includes(name) && NO_ANSWER.test(error.message))
          failures.push(error);
        else failures.length = 0;
        return result;
      }),
    );
  }
}
