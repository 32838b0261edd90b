import type { PackageURL } from "packageurl-js";

declare function loadPackageUrl(): typeof PackageURL;
export = loadPackageUrl;
