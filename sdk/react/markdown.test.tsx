import fc from "fast-check";
import { micromark } from "micromark";
import { gfm, gfmHtml } from "micromark-extension-gfm";
import { useState } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import { describe, expect, test } from "vitest";
import { Markdown } from "./markdown.js";

const NEW_TAB = ' target="_blank" rel="noopener noreferrer"';

const unwrap = (html) =>
  html.replace(/^.*?<div class="sc-markdown" dir="auto">|<\/div>$| tabindex="0"| aria-label="."/gs, "");
const render = (text, props = {}) => unwrap(renderToStaticMarkup(<Markdown text={text} {...props} />));

/** On the server only an update made while rendering keeps hook state, so this one calls Markdown as a hook. */
function Stream({ text, ends }) {
  const [step, setStep] = useState(0);
  if (step < ends.length) setStep(step + 1);
  return Markdown({ text: text.slice(0, ends[step]), streaming: step < ends.length });
}

/** Removes the differences in spelling between our HTML and micromark's. */
function normalize(html) {
  return html
    .replaceAll(NEW_TAB, "")
    .replaceAll("\r\n", "\n")
    .replaceAll("&#x27;", "'")
    .replace(/<div class="sc-table">|<\/div>/g, "")
    .replace(/ ?\/>/g, ">")
    .replace(/data-align|class="language-/g, (name) => (name === "data-align" ? "align" : 'data-language="'))
    .replace(/(?<=href=")[^"]*/g, decodeURI)
    .replace(/\n?(<\/?(?:p|h\d|hr|br|pre|blockquote|[uo]l|li|table|thead|tbody|tr|th|td)\b[^>]*>)\n?/g, "$1");
}

const CORPUS = [
  "# One\n## Two ##\n###### Six\n####### seven\n#tag\n#\n## C#",
  "Title\n=====\nSub *title*\n---\ntext",
  "soft\nbreak, hard  \nbreak, and\\\nanother \n   indented\n\n\nnext  ",
  "*a* _b_ **c** __d__ ***e*** ~~f~~ **g *h* i** *j **k** l* ***m** n* ***o* p**",
  "*a**b**c* **a*b*c** un*believ*able **a* *b** *a _b* c_",
  "snake_case_name, __init__.py, _private and a_b_ stay",
  "$5 or $10, 2 * 3 * 4, a ** b, about ~5 to ~10, ~~~three~~~",
  '**Note:** this, **"quoted"**, a**"b"**c, (*x*), 这是**粗体**字, **😀** a*😀*b',
  "`a` ``b ` c`` `` ` `` ` ` `*no* <b> &amp; \\` `two\nlines` and ``unclosed`",
  "*a `*` b* [a `]` b](/x) *[a*](/y)",
  "```ts title\nconst a = `<b>`;\n\n\tif (a) {}\n```\nafter",
  "````md\n```js\nx\n```\n````\n~~~\n```\n    ~~~\n~~~~\n```inline``` code",
  "  ```\n   a\n b\n  ```\ntext\n```\n```",
  "1. Run:\n\n   ```sh\n   npm i\n\n     npm test\n   ```\n2. Done",
  "> ```\n> a\n>\n> b\n> ```\n> after\n\n> ```\n> cut\n\nout",
  "- a\n- b\n  - c\n    1. d\n    2. e\n  - f\n- g\n\ntext",
  "- a\n\n- b\n  - c\n  - d\n- e",
  "- a\n  - b\n\n  - c\n- d",
  "- a\n  - b\n\n- c",
  "1. a\n\n   more\n2. b\n\n\n3. c",
  "- a\n  > b\n  >\n- c",
  "3. a\n4. b\n\n0) c\n1) d\n\n* e\n+ f\n- g",
  "- a\nlazy\n-\n- c\n\n9. d\n10. e\n    - f",
  "*   wide\n    *   nested\n\n    back",
  "- a\n\t- b\n\t\t- c\n\t- d",
  "1. **Step**\n- not nested\n2. Next",
  "It was\n1984. Then:\n1. one\n\n-1 and 1.5 and +x",
  "- [ ] todo\n- [x] done\n  - [X] *sub*\n- [y] no\n- [x](/link)",
  "- [ ] loose\n\n- [x] tasks",
  "> a\nlazy\n> > b\n>\n> - c\n> - d\n\n> # e\n>f\n---",
  "a\n\n---\n***\n_ _ _\n- - -\n- b\n* * *\n--",
  "| a | b | c | d |\n|:--|:-:|--:|---|\n| 1 | **2** | `x \\| y` | p \\| q |\n| short |\n| 1 | 2 | 3 | 4 | 5 |\n\nafter",
  "Intro\na | b\n--|--\n1 | 2\nbare\n# end",
  "| only |\n| - |\n\n| a | b |\n| - |\n\n| not a table",
  "- item\n\n  | a | b |\n  | - | - |\n  |   | 2 |\n\n> | q |\n> | - |\n> | r |",
  '[a](http://a.test) [*b*](/b "Title") [c](<c d> \'T "q"\') [e](http://e.test/f_(g)) [h](#i) [j](/k\\)?a=1&amp;b)',
  "[not a link] rows[0] [a] (b) [c](d e) [x [y] z](/w) [o [i](/i) o](/o) ] Hi![",
  "<https://a.test/x?y> <me@a.test> [http://b.test](http://b.test) <mailto:me@a.test>",
  "See https://a.test/x_y_z. (http://b.test/c_(d)), **https://c.test** www.d.test/e?f=1! me.too@e.test, http:// no",
  '![A *cat*](https://img.test/cat.png "Cat") [![b](https://img.test/b.png)](/b)',
  "\\*a\\* \\_ \\` \\[b](c) \\\\ \\a \\&amp; \\# end\\",
  "&amp; &lt;b&gt; &quot; &apos; a&nbsp;b &copy; &mdash; &rarr; &#35; &#x1F600; &#0; &#xD800; &#9999999; &nope; AT&T &amp;lt;",
  "# a\r\n\r\nb  \r\nc\r\n- d\r\n- e\r\n\r\n```\r\nf\r\n```\r\n| g |\r\n| - |\r\n| h |\r\n",
  "\ufeff# After a byte order mark",
  "a < b > c, <b>not **bold**</b> <img src=x onerror=alert(1)>",
];

describe("a finished text", () => {
  const options = { extensions: [gfm(), { disable: { null: ["htmlText", "htmlFlow"] } }], htmlExtensions: [gfmHtml()] };

  test.each(CORPUS)("renders as GitHub Flavored Markdown: %j", (text) => {
    expect(normalize(render(text, { imageOrigins: ["https://img.test"] }))).toBe(normalize(micromark(text, options)));
  });

  // micromark drops these line endings, so it cannot be the oracle here.
  test("keeps blank lines in a tight list's code, and the list tight", () => {
    expect(render("- a\n  ```\n  b\n\n  c\n  ```\n- d")).toBe(
      "<ul><li>a<pre><code>b\n\nc\n</code></pre></li><li>d</li></ul>",
    );
  });

  test("carries the hooks that styles need", () => {
    expect(renderToStaticMarkup(<Markdown text={"| a |\n| -: |\n```js\nb\n```"} />)).toBe(
      '<div class="sc-markdown" dir="auto"><div class="sc-table" tabindex="0"><table><thead><tr><th data-align="right">a</th></tr></thead></table>' +
        '</div><pre tabindex="0"><code data-language="js">b\n</code></pre></div>',
    );
  });

  test("renders the deepest tree that the parser makes", () => {
    const text = `${"> - ".repeat(1000)}${"******a ".repeat(1000)}core${" a******".repeat(1000)}`;
    expect(render(text)).toContain("core");
  });

  test("equals a render of the whole, however it was split", () => {
    const pieces = fc.constantFrom(
      ...CORPUS,
      ..."\n \n\n \r * ** ` ``` | - > [ ]( ) 1. \ud83d \0".split(" "),
      " ",
      "  ",
    );
    const texts = fc.array(pieces, { maxLength: 12 }).map((parts) => parts.join(""));
    fc.assert(
      fc.property(texts, fc.array(fc.nat(), { maxLength: 20 }), (text, cuts) => {
        const ends = cuts.map((cut) => cut % (text.length + 1)).sort((a, b) => a - b);
        expect(unwrap(renderToStaticMarkup(<Stream text={text} ends={ends} />))).toBe(render(text));
      }),
      { seed: 1, numRuns: 200 },
    );
  });
});

describe("a streaming text", () => {
  test.each([
    ["a **bold", "<p>a <strong>bold</strong></p>"],
    ["a **bold*", "<p>a <strong>bold</strong></p>"],
    ["a **b *c", "<p>a <strong>b <em>c</em></strong></p>"],
    ["a **", "<p>a </p>"],
    ["a `co*de", "<p>a <code>co*de</code></p>"],
    ["a [label](http://ex", "<p>a label</p>"],
    ["a &am", "<p>a </p>"],
    ["a \ud83d", "<p>a </p>"],
    ["a\n``", "<p>a</p>"],
    ["```js\nb\n``", '<pre><code data-language="js">b\n</code></pre>'],
    ["a\n| b | c |\n| --", "<p>a</p>"],
    ["a\n-", "<p>a</p>"],
    ["1. a\n2", "<ol><li>a</li></ol>"],
    ["2*3 and snake_case and rows[0", "<p>2*3 and snake_case and rows[0</p>"],
    ["$5 or $10, 2 * 3 * 4", "<p>$5 or $10, 2 * 3 * 4</p>"],
    ["**never closed\n\nb", "<p>**never closed</p><p>b</p>"],
  ])("shows %j as %s", (text, html) => {
    expect(render(text, { streaming: true })).toBe(html);
  });

  test.each(["\n", "\r\n"])("never shows syntax or takes text back, with lines that end in %j", (ending) => {
    const text = [
      "## A **bold** plan",
      'Use `npm i`, ``a b``, *this*, ***that***, __those__ and ~~not~~ [the **docs**](http://a.test/b_(c) "Docs")',
      "or <https://b.test> &copy; ![a cat](https://img.test/cat.png) **[both](/b)** and **`code`** \\$ too\\",
      "there",
      "",
      "1. First",
      "   - [x] nested",
      "   - [ ] **task**",
      "2. Second",
      "   ```sh",
      "   make",
      "   ```",
      "",
      "---",
      "Prices",
      "| Name | Price |",
      "|:-----|------:|",
      "| **Mouse** | $5 or $10 |",
      "| [Pad](/pad) | `n/a` |",
      "",
      "> Quoted",
      "> > twice",
    ].join(ending);
    let shown = "";
    for (let end = 1; end <= text.length; end++) {
      const visible = render(text.slice(0, end), { streaming: true }).replace(/<[^>]*>|\s/g, "");
      expect(visible).not.toMatch(/[*_`~#|[\]()&\\!-]|\d\./);
      expect(visible.slice(0, shown.length)).toBe(shown);
      shown = visible;
    }
    expect(shown).toBe(render(text).replace(/<[^>]*>|\s/g, ""));
  });
});

describe("untrusted text", () => {
  test("shows HTML as text", () => {
    expect(render("<script>alert(1)</script>")).toBe("<p>&lt;script&gt;alert(1)&lt;/script&gt;</p>");
  });

  test.each([
    "javascript:alert(1)",
    "JaVaScRiPt:alert(1)",
    "java&#9;script:alert(1)",
    "&#1;javascript:alert(1)",
    "javascript&#58;alert(1)",
    "< javascript:alert(1)>",
    "data:text/html,x",
    "vbscript:x",
    "file:///x",
    "blob:https://img.test/x",
    "",
  ])("does not link to or load %j", (url) => {
    expect(render(`[a](${url}) ![b](${url})`, { imageOrigins: ["https://img.test"] })).toBe("<p>a b</p>");
  });

  test("does not autolink other schemes", () => {
    expect(render("<javascript:alert(1)>")).toBe("<p>javascript:alert(1)</p>");
  });

  test.each(["https://a.test", "http:a.test", "//a.test", "/\\a.test", "mailto:me@a.test", "tel:+15550100"])(
    "opens %j apart from the page",
    (url) => {
      expect(render(`[a](${url})`)).toBe(`<p><a href="${url}"${NEW_TAB}>a</a></p>`);
    },
  );

  test.each(["/cart", "cart/1:2", "../up", "?q=1", "#top"])("opens %j in the page", (url) => {
    expect(render(`[a](${url})`)).toBe(`<p><a href="${url}">a</a></p>`);
  });

  test("shows an image as a link by default, but never as a link inside a link", () => {
    expect(render("![a](https://img.test/a)")).toBe(`<p><a href="https://img.test/a"${NEW_TAB}>a</a></p>`);
    expect(render("![](/a.png)")).toBe('<p><a href="/a.png">/a.png</a></p>');
    expect(render("[![a](https://img.test/a)](/b)")).toBe('<p><a href="/b">a</a></p>');
  });

  test.each([
    ["https://IMG.test:443/a", true],
    ["https://img.test.other.test/a", false],
    ["https://img.test@other.test/a", false],
    ["https://img.test:8443/a", false],
    ["http://img.test/a", false],
    ["//img.test/a", false],
  ])("loads an image only from an allowed origin: %s", (url, loads) => {
    expect(render(`![a](${url})`, { imageOrigins: ["https://img.test/"] }).includes("<img")).toBe(loads);
  });
});
