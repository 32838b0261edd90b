export { describePatch, upstreamStatus } from "./describe.js";
export { redescribe, writeHeader } from "./header.js";
