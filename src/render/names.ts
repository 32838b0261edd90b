export const FORMATS = ["text", "json", "markdown", "github", "sarif", "gitlab", "junit", "html"] as const;

export type Format = (typeof FORMATS)[number];
