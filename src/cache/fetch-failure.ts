// Sorts the failures of a fetch. Git has one exit code for all of them, so its untranslated message is read.
import { type ErrorDetails, PatchqError } from "../base/error.js";
import { withoutNames } from "../git/run.js";
import { isPassingStatus } from "../system/patience.js";

/**
 * - `refused`: the server answered, and will not serve this request. It may serve another.
 * - `passing`: an overloaded server or a broken connection. The same request may succeed later.
 * - `silent`: nothing came for too long.
 * - `closed`: no connection, or no access. No request will succeed.
 */
export type FailureKind = "refused" | "passing" | "silent" | "closed";

export class FetchFailure extends PatchqError {
  constructor(
    readonly kind: FailureKind,
    message: string,
    details?: ErrorDetails,
  ) {
    super("fetch-failed", message, details);
  }
}

const REFUSED = /not our ref|unadvertised object|couldn't find remote ref|want \w+ not valid|filter .*not (supp|allow)/;
const STATUS = /(?:RPC failed; HTTP|returned error:|tunnel failed, response|Received HTTP code) (\d{3})/;
const OVERLOADED = /try again later|due to load|too many (requests|connections)|temporarily unavailable/i;
const SILENT = /Operation too slow|timed out|Timeout was reached/i;
const BROKEN_OFF =
  /early EOF|index-pack|bytes of (body|length header)|RPC failed; curl|unexpected disconnect|Empty reply|(Recv|Send) failure|Connection (reset|closed)|transfer closed|not closed cleanly|non-properly terminated|unexpected eof/i;
const CLOSED =
  /unable to (access|connect|look up)|Authentication failed|could not read (Username|Password|from remote)|unable to get password|repository +not found|transport +not allowed/i;

const LACKING =
  /^(remote: )?(fatal|error): (unable to read \w{40}|bad (tree )?object|missing \w+ object)|repository corruption|did not send all necessary objects/m;

/** The server was reached and gave access, but its repository lacks an object. */
export function lacksObject(message: string): boolean {
  return LACKING.test(message.replace(/^git \S+: /, ""));
}

export function kindOfFailure(message: string, args: readonly string[] = []): FailureKind {
  const said = withoutNames(message);
  if (REFUSED.test(said) || lacksObject(message)) return "refused";
  // With `--refetch` and protocol 0, git does not ask for an unadvertised id, and yet waits for its pack.
  if (args.includes("--refetch") && said.includes("bad pack header") && !/RPC failed|remote: /.test(said))
    return "refused";
  const status = Number(STATUS.exec(said)?.[1] ?? 0);
  if (isPassingStatus(status) || OVERLOADED.test(said)) return "passing";
  if ([401, 403, 404, 407].includes(status)) return "closed";
  if (SILENT.test(said)) return "silent";
  if (!status && BROKEN_OFF.test(said)) return "passing";
  // Servers have many ways to say no, so a message that is not known counts as one.
  return CLOSED.test(said) ? "closed" : "refused";
}

/** Only after a refusal is it worth asking in another way, which is usually for more. */
export function isRefusal(thrown: unknown): thrown is FetchFailure {
  return thrown instanceof FetchFailure && thrown.kind === "refused";
}
