import { command } from "../command.js";
import { flag, recipes, variant } from "../flags.js";

export const sbomCommand = command({
  name: "sbom",
  operands: "[NAME…]",
  about: "Print a software bill of materials: each tree with its pin, licence and patches",
  flags: {
    recipes,
    format: flag.choice("--format <format>", "CycloneDX 1.6 (the default) or SPDX 2.3, as JSON", ["cyclonedx", "spdx"]),
    variant,
  },
  examples: ["sbom --format spdx"],
  async run(call) {
    const { sbom } = await import("../../commands/sbom/sbom.js");
    const result = await sbom({ ...call.options, format: call.flags.format, names: call.words });
    call.warn(result.warnings);
    if (call.isJson) return call.print(result, () => []);
    call.options.progress?.();
    call.terminal.stdout.write(result.text);
    return 0;
  },
});
