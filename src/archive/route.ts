/** How to ask a server for a file. */
export interface Asking {
  accept?: string;
  /** The Authorization header. It is not sent on to another server. */
  authorization?: string;
  route?: Route;
}

/** A package manager's settings. They go before those of the environment. */
export interface Route {
  proxy?: string;
  noProxy?: string;
  /** More authorities to trust, in PEM form. */
  certificates: string[];
}
