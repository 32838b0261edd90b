/** Text as YAML: bare where every reader would take it for text, and otherwise quoted. `like` is the scalar it replaces. */
export function yamlScalar(value: string, like = ""): string {
  if (like.startsWith("'")) return `'${value.replaceAll("'", "''")}'`;
  const isPlain = /^[\p{L}\p{N}_./][\p{L}\p{N}_./:@+=~%*-]*$/u.test(value) && !value.endsWith(":");
  const isOtherType =
    /^([\d_.]+(e[+-]?\d+)?|0[xob]\w+|\.(inf|nan)|\d{4}-\d\d-\d\d|true|false|null|yes|no|on|off)$/i.test(value);
  return isPlain && !isOtherType && !like.startsWith('"') ? value : JSON.stringify(value);
}
