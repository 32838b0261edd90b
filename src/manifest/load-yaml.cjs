// An idle `apply` must not wait for the parser. Only `require` loads on demand and at once.
module.exports = () => require("yaml");
