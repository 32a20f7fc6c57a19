import { micromark } from "micromark";
import { gfm, gfmHtml } from "micromark-extension-gfm";
import { renderToStaticMarkup } from "react-dom/server";
import { describe, expect, test } from "vitest";
import { Markdown } from "./markdown.js";

const NEW_TAB = ' target="_blank" rel="noopener noreferrer"';

const unwrap = (html) =>
  html.replace(
    /^.*?<div class="sc-markdown" dir="auto">|<\/div>$| tabindex="0"| aria-label="."|<span class="sc-page">|<\/span>/gs,
    "",
  );
const render = (text, props = {}) => unwrap(renderToStaticMarkup(<Markdown text={text} {...props} />));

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
    .replace(/<br>\n?/g, "\n")
    .replace(/ +(?=<\/p>)/g, "")
    .replace(/\n?(<\/?(?:p|h\d|hr|pre|blockquote|[uo]l|li|table|thead|tbody|tr|th|td)\b[^>]*>)\n?/g, "$1");
}

const CORPUS = [
  "# One\n## Two ##\n###### Six\n####### seven\n#tag\n#\n## C#",
  "Title\n=====\nSub *title*\n---\ntext",
  "soft\nbreak, hard  \nbreak, and\\\nanother \n   indented\n\n\nnext  ",
  "*a* _b_ **c** __d__ ***e*** ~~f~~ **g *h* i** *j **k** l* ***m** n* ***o* p**",
  "*a**b**c* **a*b*c** un*believ*able *a _b* c_",
  "snake_case_name, __init__.py, _private and a_b_ stay",
  "$5 or $10, 2 * 3 * 4, a ** b, about ~5 to ~10, ~~~three~~~",
  '**Note:** this, **"quoted"**, a**"b"**c, (*x*), 这是**粗体**字, **😀**',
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
        '</div><pre tabindex="0"><code data-language="js"><span class="sc-page">b\n</span></code></pre></div>',
    );
  });

  test("renders the deepest tree that the parser makes", () => {
    const text = `${"> - ".repeat(40)}${"******a ".repeat(40)}core${" a******".repeat(40)}`;
    expect(render(text)).toContain("core");
  });
});

describe("what models write", () => {
  const link = (url) => `<a href="${url}"${NEW_TAB}>${url}</a>`;
  const tex = (source) => `<code class="sc-tex">${source}</code>`;

  test.each([
    ["1 Main St\nSpringfield", "<p>1 Main St<br/>Springfield</p>"],
    ["a<br>b <i>c</i>", "<p>a&lt;br&gt;b &lt;i&gt;c&lt;/i&gt;</p>"],
    ["&euro;5 &frac12; &hearts; &constructor;", "<p>€5 ½ ♥ &amp;constructor;</p>"],
    ["[a][1] [b]\n\n[1]: /one\n[B]: /two", '<p><a href="/one">a</a> <a href="/two">b</a></p>'],
    ["~5 to 10~ or 3~5 and 7~9", "<p>~5 to 10~ or 3~5 and 7~9</p>"],
    ["这是**「重要」**的", "<p>这是<strong>「重要」</strong>的</p>"],
    ["**注意：**内容，**注意：**abc", "<p><strong>注意：</strong>内容，<strong>注意：</strong>abc</p>"],
    ["AI**「太字。」**です", "<p>AI<strong>「太字。」</strong>です</p>"],
    ["이것은 **중요(x)**입니다", "<p>이것은 <strong>중요(x)</strong>입니다</p>"],
    ["“https://a.test/x” https://a.test/y—so", `<p>“${link("https://a.test/x")}” ${link("https://a.test/y")}—so</p>`],
    ["见https://a.test/中文，然后", `<p>见${link("https://a.test/中文")}，然后</p>`],
    ["1. a\n  - b\n2. c\n\n  - d", "<ol><li>a<ul><li>b</li></ul></li><li>c<ul><li>d</li></ul></li></ol>"],
    [
      "\\(a_1 * b_2 * c\\), $$x^2$$ and \\[a + b\\]",
      `<p>${tex("a_1 * b_2 * c")}, ${tex("x^2")} and ${tex("a + b")}</p>`,
    ],
    ["1. a\n  1. b\n  2. c\n2. d", "<ol><li>a<ol><li>b</li><li>c</li></ol></li><li>d</li></ol>"],
    ["1. a\n  - b\n  1. c\n2. d", "<ol><li>a<ul><li>b</li></ul><ol><li>c</li></ol></li><li>d</li></ol>"],
    ["1. a\n\n  b\n\n1. c\n\nd", "<ol><li><p>a</p><p>b</p></li><li><p>c</p></li></ol><p>d</p>"],
    ["1. a\n  ```\n  b\n   c\n  ```\n2. d", "<ol><li>a<pre><code>b\n c\n</code></pre></li><li>d</li></ol>"],
    ["  9. a\n 10. b\n100. c", '<ol start="9"><li>a</li><li>b</li><li>c</li></ol>'],
    ["$$\na = 1\n\nb = 2\n$$\nDone", `<p>${tex("a = 1\n\nb = 2")}</p><p>Done</p>`],
    ["$$\n\nDear, but good.\n\n$$", "<p>$$</p><p>Dear, but good.</p><p>$$</p>"],
    [
      "So:\n\\begin{align*}\na \\\\\n\nb\n\\end{align*}",
      `<p>So:</p><p>${tex("\\begin{align*}\na \\\\\n\nb\n\\end{align*}")}</p>`,
    ],
    ["\\begin{itemize}\n\\end{itemize}", "<p>\\begin{itemize}<br/>\\end{itemize}</p>"],
    ["*so \\(a*b\\) is*", `<p><em>so ${tex("a*b")} is</em></p>`],
    ["So:\n$$\na\n=\n- b\n$$\nDone", `<p>So:</p><p>${tex("a\n=\n- b")}</p><p>Done</p>`],
    ["1. So:\n   \\[\n   a \\\\[2pt] b\n   \\]", `<ol><li>So:${tex("a \\\\[2pt] b")}</li></ol>`],
    ["If $x$ is $\\{a*b\\}$, $2^n * m$ holds", `<p>If ${tex("x")} is ${tex("\\{a*b\\}")}, ${tex("2^n * m")} holds</p>`],
    ["$5, so $f(x) = 1$ and $O(n \\log n)$", `<p>$5, so ${tex("f(x) = 1")} and ${tex("O(n \\log n)")}</p>`],
    ["$$\\$5 + \\$3$$ \\[ 2x \\]", `<p>${tex("\\$5 + \\$3")} ${tex("2x")}</p>`],
    ["https://a.test/docs에서", `<p>${link("https://a.test/docs")}에서</p>`],
    ["See \\[1\\] and `\\(x\\)`", "<p>See [1] and <code>\\(x\\)</code></p>"],
  ])("%j", (text, html) => {
    expect(render(text)).toBe(html);
  });

  test.each([
    "\\begin{pmatrix}1&2\\\\3&4\\end{pmatrix}",
    "speed = \\frac{distance}{time}",
    "Area = \\pi r^2",
    "\\triangle ABC \\sim \\triangle DEF",
    ...["Na^+", "x^*", "5", "-1.5", "2x", "2x + 3", "10\\%", "(0, 1)"],
  ])("single dollars hold the formula %s", (formula) => {
    expect(render(`So $${formula}$, for $5.`)).toBe(`<p>So ${tex(formula.replaceAll("&", "&amp;"))}, for $5.</p>`);
  });

  test.each([
    "$5-10$, $5$10 or $5k-10k$",
    "$HOME\\bin\\tools$",
    "$5 and $10",
    "$5-$10, or 5$ to 10$",
    "$$ or $$$",
    "Cafe ($$), or bar ($$)",
    "$$5-$$10",
    "$$ - $$",
    "$5 a month, or 50$ a year",
    "$5+$3=$8, $10/$20, US$5 or A$, $5k-$ 6k",
    "$5 x 3 = $15",
    "$5或6$",
    "$HOME/$USER, $a-$b, $x,$y, $(a)$(b) and $PATH$",
    "$$, 4.5 stars, $$",
  ])("a price is never maths: %s", (text) => expect(render(text)).toBe(`<p>${text}</p>`));

  test("a pipe in a cell's code or maths does not cost the row its end", () => {
    const html = render("| a | b |\n| - | - |\n| `x | null` | \\(P(A|B)\\) |\n| $|x|$ | $5 |\n| `c | d` |\n\nAfter");
    expect(html).toContain(`<td><code>x | null</code></td><td>${tex("P(A|B)")}</td>`);
    expect(html).toContain(`<td>${tex("|x|")}</td><td>$5</td></tr><tr><td>\`c</td><td>d\`</td>`);
    expect(html).toContain("<p>After</p>");
  });

  test("<br> breaks a line in a cell", () => {
    expect(render("| a |\n| - |\n| b<br>c<BR />d |")).toContain("<td>b<br/>c<br/>d</td>");
  });

  test("footnotes are numbered as they are used, and a mark with no note stays text", () => {
    const html = render("a[^why] b[^1] [^a-z]\n[^why]: *One*\n[^1]: Two");
    expect(html.replace(/<button[^>]*>/g, "<button>").replace(/ class="sc-footnote"| tabindex="-1"/g, "")).toBe(
      '<p>a<button>1</button> b<button>2</button> [^a-z]</p><ol start="1"><li><p><em>One</em></p></li></ol><ol start="2"><li><p>Two</p></li></ol>',
    );
  });

  test.each([
    ["React هي مكتبة لبناء الواجهات `useState and more`", "rtl"],
    ["iPhone הוא טלפון חכם", "rtl"],
    ["שלום is the word for peace", "ltr"],
  ])("%s runs %s", (text, direction) => {
    expect(renderToStaticMarkup(<Markdown text={text} />)).toContain(`"sc-markdown" dir="${direction}"`);
  });

  test("a paragraph in the other kind of script runs its own way", () => {
    const directions = (text) => [...render(text).matchAll(/<p(?: dir="(.*?)")?>/g)].map(([, direction]) => direction);
    expect(directions("In Arabic, you would write this:\n\n> أين طلبي؟")).toEqual(["ltr", "rtl"]);
    expect(directions("React هي مكتبة `a b c d e f`\n\nIt is free.\n\niPhone 15")).toEqual(["rtl", "ltr", undefined]);
  });
});

describe("a streaming text", () => {
  test.each([
    ["so $\\frac{a", "<p>so </p>"],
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
    ["a \\(x^", "<p>a </p>"],
    ["a\n$$\nx\n=\n", "<p>a</p>"],
    ["a\n$$\nx = 1\n\ny\n", "<p>a</p>"],
    ["a\n\\begin{equ", "<p>a</p>"],
    ["a\n\\begin{equation}\nx\n\n", "<p>a</p>"],
    ["a[^1", "<p>a</p>"],
    ["[a][1] b", "<p>a b</p>"],
    ["a\n\n[1]: http", "<p>a</p>"],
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
