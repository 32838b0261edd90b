// Builds the package when npm installs it from a folder or a git URL.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

// During `npm install --global`, npm hands its own settings down and so leaves out the build tools.
if (!existsSync("node_modules/esbuild") || !existsSync("node_modules/typescript")) {
  const isPlace = /^npm_config_(global|location|prefix|omit|dry_run)$/i;
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !isPlace.test(name)));
  execSync("npm ci --global=false --include=dev --ignore-scripts --no-audit --no-fund", {
    env,
    stdio: ["ignore", 2, 2],
  });
}
execSync("npm run --silent build", { stdio: ["ignore", 2, 2] });
