// What npm would do for a package, by npm's own configuration library.
import fs from "node:fs";
import { dirname, join } from "node:path";
import Config from "@npmcli/config";
import npm from "@npmcli/config/lib/definitions/index.js";
import picomatch from "picomatch";
import type { Route } from "../../archive/route.js";
import { PatchqError } from "../../base/error.js";
import { redact } from "../../base/text.js";
import { findProgram } from "../../system/programs.js";
import { basicAuthorization } from "./registry.js";

/** Only these are flattened, because some of the others change `process.env`. */
const FLATTENED = /^(before|min-release-age(-exclude)?|(https-|no)?proxy|ca|cafile)$/;

export interface NpmSettings {
  /** It ends in a slash. */
  registry: string;
  /** Whether the registry is that of the package's scope, and so no mirror of the public one. */
  isOfScope: boolean;
  /** npm takes no version that was published later. */
  before?: Date;
  route: Route;
  authorization(url: string): string | undefined;
}

interface Flat {
  before?: Date | null;
  minReleaseAgeExclude?: string[];
  httpsProxy?: string | null;
  proxy?: string | false | null;
  noProxy?: string;
  ca?: string | string[] | null;
}

export async function npmSettings(name: string, folder: string): Promise<NpmSettings> {
  const config = await load(folder);
  const key = registryKey(config, name);
  const registry = registryAt(config, key);
  if (config.localPrefix !== folder && fs.existsSync(join(folder, ".npmrc"))) {
    const own = await load(folder, [`--prefix=${folder}`, `--globalconfig=${config.get("globalconfig")}`]);
    const ownKey = registryKey(own, name);
    if (own.find(ownKey) === "project" && registryAt(own, ownKey) !== registry) {
      const message = `this file names another registry for ${name} than ${redact(registry)}, which npm would ask`;
      const hint = `npm reads only ${join(config.localPrefix, ".npmrc")}; move \`${ownKey}\` there, or remove it`;
      throw new PatchqError("fetch-failed", message, { file: ".npmrc", hint });
    }
  }
  const { before, minReleaseAgeExclude = [], httpsProxy, proxy, noProxy, ca } = config.flat as Flat;
  return {
    registry,
    isOfScope: name.startsWith("@") && key === `${name.split("/")[0]}:registry`,
    before: picomatch(minReleaseAgeExclude)(name) ? undefined : (before ?? undefined),
    route: { proxy: httpsProxy || proxy || undefined, noProxy, certificates: [ca || []].flat() },
    authorization: (url) => authorizationFor(config, url),
  };
}

async function load(cwd: string, flags: string[] = []): Promise<Config> {
  const config = new Config({
    ...npm,
    flatten: (from: object, into: object) =>
      npm.flatten(Object.fromEntries(Object.entries(from).filter(([key]) => FLATTENED.test(key))), into),
    npmPath: npmFolder(),
    cwd,
    argv: ["node", "npm", ...flags],
    // Loading writes to it.
    env: { ...process.env },
  });
  await config.load().catch((cause: Error) => {
    throw new PatchqError("fetch-failed", `npm's settings cannot be read: ${cause.message}`);
  });
  return config;
}

/** Where npm is installed. Its own npmrc there may set `prefix`, and so say where the global settings are. */
function npmFolder(): string {
  const program = findProgram("npm");
  return program ? dirname(dirname(fs.realpathSync(program))) : join(dirname(process.execPath), "node_modules", "npm");
}

/** The package's scope comes first, and then that of the `scope` setting. */
function registryKey(config: Config, name: string): string {
  const scopes = [/^@[^/]+/.exec(name)?.[0], String(config.get("scope"))];
  const keys = scopes.flatMap((scope) => (scope ? `${scope.replace(/^@?/, "@")}:registry` : []));
  return keys.find((key) => config.find(key)) ?? "registry";
}

/** A setting that is no address must not lead to the public registry, where anybody may own the name. */
function registryAt(config: Config, key: string): string {
  const value = String(config.get(key) ?? "");
  const unset = /\$\{([^}]*)\}/.exec(value)?.[1];
  if (!unset && /^https?:\/\//i.test(value) && URL.canParse(value)) return value.replace(/\/?$/, "/");
  const cause = unset ? `needs the variable ${unset}, which is not set` : "is not an http or https address";
  throw new PatchqError("fetch-failed", `npm's setting \`${key}\` ${cause}`, {
    hint: "see where it is set with: npm config list",
  });
}

/** Credentials are set for a host and a path, as in `//host/path/:_authToken`. The longest path wins. */
function authorizationFor(config: Config, address: string): string | undefined {
  if (!URL.canParse(address)) return undefined;
  const { host, pathname } = new URL(address);
  for (let place = `//${host}${pathname}`; place.length > 2; place = place.replace(/([^/]+|\/)$/, "")) {
    const [token, pair, user, password] = ["_authToken", "_auth", "username", "_password"].map((key) =>
      String(config.get(`${place}:${key}`) ?? ""),
    );
    if (token) return `Bearer ${token}`;
    if (pair) return `Basic ${pair}`;
    if (user && password) return basicAuthorization(user, Buffer.from(password, "base64").toString());
  }
  return undefined;
}
