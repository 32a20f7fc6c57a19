import temml from "temml";

/** The part of Temml's tree that is changed here. */
interface MathNode {
  attributes?: Record<string, string>;
  style?: Record<string, string>;
  children?: MathNode[];
  toNode(): Element;
}

interface Internals {
  __renderToMathMLTree(tex: string, options: object): MathNode;
}

const LONGEST = 10_000;
const MOST_CELLS = 20_000;
const DEFINES_MACRO = /\\(?:[gex]?def|(?:future)?let|(?:new|renew|provide)command)(?![a-z])/i;
/** An alignat that does not plainly ask for fewer than 100 columns. */
const MANY_COLUMNS = /\\begin\s*\{(?![a-zA-Z*]+\})|at\*?\}(?<=\\begin\s*\{\w+\*?\})(?!\s*\{\d\d?\})/;

/** A short formula can ask for millions of symbols: with a macro, or with a table whose rows are filled out. */
function isTooBig(tex: string): boolean {
  if (tex.length > LONGEST || DEFINES_MACRO.test(tex) || MANY_COLUMNS.test(tex)) return true;
  return tex.split("&").length * tex.split(/\\(?:\\|cr|newline)/).length > MOST_CELLS;
}

/** MathML, which a browser draws with no fonts to load. Undefined if the TeX is wrong, or past the limits. */
export function mathsFromTex(tex: string, displayMode: boolean): Element | undefined {
  if (isTooBig(tex)) return undefined;
  try {
    // Temml's `render` refuses a page with no doctype, and writes style attributes, which a strict policy blocks.
    const options = { displayMode, throwOnError: true, maxSize: [20, 200], wrap: "tex" };
    const tree = (temml as unknown as Internals).__renderToMathMLTree(tex, options);
    clean(tree);
    return tree.toNode();
  } catch {
    return undefined;
  }
}

/** A label's id could shadow one of the page's own. */
function clean(node: MathNode): void {
  const { id: _, style = "", ...attributes } = node.attributes ?? {};
  const [property, value = ""] = style.split(/[:;]/);
  Object.assign(node, { attributes }, property && { style: { ...node.style, [property]: value } });
  node.children?.forEach(clean);
}

/** What browsers' MathML lacks, for the classes that Temml gives. */
export const css = `
.sc-maths { direction: ltr; unicode-bidi: isolate }
.sc-maths math { font-family: "Cambria Math", "STIX Two Math", "Latin Modern Math", "DejaVu Math TeX Gyre", math; font-size: 1.1em; max-width: 100% }
.sc-maths:not([data-display]) { display: inline-block; max-width: 100%; clip-path: inset(-.5em -.2em) }
.sc-maths[data-display] { display: block; margin: 6px 0; padding: 4px 0; overflow: auto hidden; contain: paint }
.sc-maths[data-display] math { width: max-content; min-width: 100%; max-width: none }
.sc-maths .tml-left { text-align: left; text-align: -webkit-left }
.sc-maths .tml-right { text-align: right; text-align: -webkit-right }
.sc-maths .tml-overline { padding-top: .1em; border-top: .06em solid }
.sc-maths .tml-underline { padding-bottom: .1em; border-bottom: .06em solid }
.sc-maths .tml-fbox { padding: .2em; border: 1px solid }
.sc-maths menclose { position: relative }
.sc-maths .tml-cancel { position: absolute; inset: 0; background: linear-gradient(to top left, #0000 47%, currentColor 0 53%, #0000 0) }
`;
