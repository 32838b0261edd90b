/** Text as YAML: bare where every reader would take it for text, and otherwise quoted. `like` is the scalar it replaces. */
export function yamlScalar(value: string, like = ""): string {
  if (like.startsWith("'")) return `'${value.replaceAll("'", "''")}'`;
  const isPlain = /^[\p{L}\p{N}_./][\p{L}\p{N}_./:@+=~%*-]*$/u.test(value) && !value.endsWith(":");
  const isOtherType =
    /^([\d_.]+(e[+-]?\d+)?|0[xob]\w+|\.(inf|nan)|\d{4}-\d\d-\d\d|true|false|null|yes|no|on|off)$/i.test(value);
  return isPlain && !isOtherType && !like.startsWith('"') ? value : JSON.stringify(value);
}

/** Fields as lines of a block mapping. One with no value, or with an empty list, is left out. */
export function yamlLines(indent: string, fields: object): string[] {
  return Object.entries(fields).flatMap(([key, value]): string[] => {
    if (value === undefined || value === false) return [];
    if (typeof value !== "object") return [`${indent}${key}: ${typeof value === "string" ? yamlScalar(value) : value}`];
    const item = (one: string | object): string[] =>
      typeof one === "string"
        ? [`${indent}  - ${yamlScalar(one)}`]
        : yamlLines(`${indent}    `, one).map((line, n) => (n === 0 ? `${indent}  - ${line.trimStart()}` : line));
    const inner = Array.isArray(value) ? value.flatMap(item) : yamlLines(`${indent}  `, value);
    return inner.length > 0 ? [`${indent}${key}:`, ...inner] : [];
  });
}
