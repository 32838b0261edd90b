// These packages are CommonJS. In the bundle, an `import()` of one would give none of its names.
export { HttpProxyAgent } from "http-proxy-agent";
export { HttpsProxyAgent } from "https-proxy-agent";
export { SocksProxyAgent } from "socks-proxy-agent";
