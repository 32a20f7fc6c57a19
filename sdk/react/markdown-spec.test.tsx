import spec from "commonmark-spec";
import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { Markdown } from "./markdown.js";

/** The examples that are drawn otherwise, by their number in the specification. docs/markdown.md lists the reasons. */
const departures: Record<string, number[]> = {
  "raw HTML is text": [21, 31, 201, 308, 309, 344, 475, 476, 477, 491, 494, 524, 536, 642, 643],
  "a link has a URL, and an allowed scheme": [200, 485, 486, 487, 567, 596, 598, 599, 601],
  "a bare URL is a link, as on GitHub": [602, 606, 608, 611, 612],
  "two spaces nest blocks under a number": [297],
  "a rare entity is drawn once its name has loaded, which test/embed checks": [25],
};

/** Removes the differences in spelling, and what only holds a style. */
function normalize(html: string): string {
  return html
    .replace(/<link [^>]*>|<\/?(?:div|span)[^>]*>| (?:tabindex|target|rel)="[^"]*"/g, "")
    .replaceAll("&#x27;", "'")
    .replace(/ ?\/>/g, ">")
    .replace('class="language-', 'data-language="')
    .replace(/(?<=(?:href|src)=")[^"]*/g, (url) => decodeURIComponent(url.replaceAll("&quot;", '"')))
    .replace(/\n?(<\/?(?:p|h\d|hr|blockquote|[uo]l|li)\b[^>]*>|<pre>|<\/pre>)\n?/g, "$1")
    .replace(/ +(?=<\/p>)/g, "")
    .replace(/<br>\n?/g, "\n");
}

/** With the rules on images applied: by default, each is a link to itself. */
function withImagesAsLinks(html: string): string {
  return html
    .replace(/(<a [^>]*>[^<]*)<img src="[^"]*" alt="([^"]*)"[^>]*>/g, "$1$2")
    .replace(
      /<img src="([^"]*)" alt="([^"]*)"([^>]*?) \/>/g,
      (_, url, alt, title) => `<a href="${url}"${title}>${alt || url}</a>`,
    );
}

test("CommonMark's examples are drawn as it says, but for raw HTML and the listed departures", () => {
  const differing = spec.tests.filter(({ markdown, html, section }) => {
    const drawn = renderToStaticMarkup(<Markdown text={markdown.replaceAll("→", "\t")} />);
    return !/HTML/.test(section) && normalize(drawn) !== normalize(withImagesAsLinks(html.replaceAll("→", "\t")));
  });
  expect(new Set(differing.map(({ number }) => number))).toEqual(new Set(Object.values(departures).flat()));
});
