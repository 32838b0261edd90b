import { jsonDocument } from "../report/json.js";
import { type Review, reviewCard } from "../report/review.js";
import { cardsAsHtml } from "./html.js";
import { cardsAsMarkdown } from "./markdown.js";
import { cardsAsText } from "./text.js";

export type ReviewFormat = "text" | "markdown" | "html" | "json";

export function renderReview(
  review: Review,
  format: ReviewFormat,
  { color, verbose }: { color?: boolean; verbose?: boolean } = {},
): string {
  if (format === "json") return jsonDocument(review);
  const cards = review.trees
    .filter(({ error }) => format !== "text" || error?.code !== "unknown-tree")
    .map((tree) => reviewCard(tree, review.since, verbose));
  if (format === "html") return cardsAsHtml("review", cards);
  return format === "markdown" ? cardsAsMarkdown(cards) : cardsAsText(cards, color);
}
