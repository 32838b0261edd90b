// Builds the package when npm installs it from a folder or a git URL.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

// During `npm install --global`, npm hands its own settings down and so leaves out the build tools.
if (!["esbuild", "typescript", "rollup-plugin-dts"].every((tool) => existsSync(`node_modules/${tool}`))) {
  const isPlace = /^npm_config_(global|location|prefix|omit|dry_run)$/i;
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !isPlace.test(name)));
  execSync("npm ci --global=false --include=dev --ignore-scripts --no-audit --no-fund", {
    env,
    stdio: ["ignore", 2, 2],
  });
}
execSync("npm run --silent build && node src/tooling/bundle-types.mjs", { stdio: ["ignore", 2, 2] });
// A command with no tree name also works on manifests/demo.yaml, so a clone needs that upstream. An install does not.
try {
  execSync("npx --no tsx src/tooling/demo.ts", { stdio: ["ignore", 2, 2] });
} catch {
  console.error("warning: the example's upstream was not built; try again with: npm run demo");
}
