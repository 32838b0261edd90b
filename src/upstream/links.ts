import { Parser } from "htmlparser2";
import type { Page } from "../archive/download.js";

export interface Link {
  url: URL;
  attributes: Record<string, string>;
}

/** The links of an index page. */
export function linksOf({ text, url: pageUrl }: Page): Link[] {
  const tags: { name: string; attributes: Link["attributes"] }[] = [];
  new Parser({
    onopentag(name, attributes) {
      if (attributes.href) tags.push({ name, attributes });
    },
  }).end(text);
  const base = new URL(tags.find(({ name }) => name === "base")?.attributes.href ?? "", pageUrl).href;
  return tags.flatMap(({ name, attributes }) => {
    const { href = "" } = attributes;
    return name === "a" && URL.canParse(href, base) ? [{ url: new URL(href, base), attributes }] : [];
  });
}
