declare module "@npmcli/config" {
  export default class Config {
    constructor(options: object);
    /** The folder whose .npmrc is the project's. */
    readonly localPrefix: string;
    /** The settings as npm gives them to its own libraries. */
    readonly flat: Record<string, unknown>;
    load(): Promise<void>;
    get(key: string): unknown;
    /** Which kind of file, if any, sets a key. */
    find(key: string): string | null;
  }
}

declare module "@npmcli/config/lib/definitions/index.js" {
  const npm: { definitions: object; shorthands: object; flatten(from: object, into: object): void };
  export default npm;
}
