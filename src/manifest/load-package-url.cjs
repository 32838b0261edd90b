// The library makes a collator as it loads, which would cost every run 15 ms. Only `require` loads on demand and at once.
module.exports = () => require("packageurl-js").PackageURL;
