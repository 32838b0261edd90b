// Chooses a proxy as curl does, and so as git does. Node's packages for this read `no_proxy` in other ways.
import type { Agent } from "node:http";
import { BlockList, isIP } from "node:net";
import type { Route } from "./route.js";

export async function proxyAgent(
  url: URL,
  route: Route | undefined,
  { seconds, ...options }: { ca?: string[]; signal: AbortSignal; seconds: number },
): Promise<Agent | undefined> {
  const proxy = proxyFor(url, process.env, route);
  if (!proxy) return undefined;
  const { HttpProxyAgent, HttpsProxyAgent, SocksProxyAgent } = await import("./proxy-agents.js");
  // It takes no signal. Its own limit closes the socket just after the request has given up.
  if (proxy.protocol.startsWith("socks")) return new SocksProxyAgent(proxy, { timeout: (seconds + 1) * 1000 });
  return url.protocol === "https:" ? new HttpsProxyAgent(proxy, options) : new HttpProxyAgent(proxy, options);
}

export function proxyFor(url: URL, env: NodeJS.ProcessEnv, route?: Route): URL | undefined {
  const read = (name: string): string => (env[name] || env[name.toUpperCase()] || "").trim();
  const given = route?.proxy || read(`${url.protocol.slice(0, -1)}_proxy`) || read("all_proxy");
  const exceptions = (route?.noProxy || read("no_proxy")).toLowerCase().split(/[\s,]+/);
  if (!given || exceptions.some((exception) => exception && isExcepted(url, exception))) return undefined;
  const proxy = new URL(given.includes("://") ? given : `http://${given}`);
  if (!/^(https?|socks(4a?|5h?)):$/.test(proxy.protocol))
    throw new Error("the proxy setting must name an http, https or socks proxy");
  if (proxy.protocol !== "https:" && !/:\d+\/?$/.test(given)) proxy.port ||= "1080";
  return proxy;
}

/** Beyond curl's forms, an exception may have a port, or start with `*.`, as other programs allow. */
function isExcepted(url: URL, exception: string): boolean {
  if (exception === "*") return true;
  const [, name = exception, port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(exception) ?? [];
  if (port && port !== (url.port || (url.protocol === "https:" ? "443" : "80"))) return false;
  const [host = "", pattern = ""] = [url.hostname, name].map((text) => text.replace(/^\[|^\*?\.|[\].]$/g, ""));
  if (!isIP(host)) return host === pattern || host.endsWith(`.${pattern}`);
  const [family, most] = isIP(host) === 4 ? (["ipv4", 32] as const) : (["ipv6", 128] as const);
  const [, network = "", bits = most] = /^([^/]*)(?:\/(\d+))?$/.exec(pattern) ?? [];
  if (isIP(network) !== isIP(host) || Number(bits) > most) return false;
  const range = new BlockList();
  range.addSubnet(network, Number(bits), family);
  return range.check(host, family);
}
