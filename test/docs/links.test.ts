import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { micromark } from "micromark";
import { expect, test } from "vitest";
import { pages, proseOf } from "./pages.js";

/** As GitHub makes them from headings. */
function anchorsOf(page: string) {
  return [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-"),
  );
}

function resolves(page: string, link: string) {
  const [path, anchor] = link.split("#");
  const target = path ? join(dirname(page), path) : page;
  return existsSync(target) && (anchor === undefined || anchorsOf(target).includes(anchor));
}

test("the manual's index lists every page", () => {
  const index = proseOf("docs/README.md");
  const listed = (page: string) => index.includes(`](${page.replace("docs/", "")})`);
  expect(pages.filter((page) => !page.endsWith("README.md") && !listed(page))).toEqual([]);
});

test.for(pages)("each relative link and image in %s leads to a file, and to a heading if it names one", (page) => {
  const html = micromark(proseOf(page), { allowDangerousHtml: true });
  const links = [...html.matchAll(/ (?:href|src)="(?!https?:)([^"]*)"/g)].map(([, link]) => link);
  expect(links.filter((link) => !resolves(page, link))).toEqual([]);
});
