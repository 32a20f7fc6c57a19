// JSON as a guard should meet it: with no escapes to hide a word behind, and no syntax to break.

const scalars = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
/** The record separator. */
const mark = "\u001e";

function plain(scalar: string): string {
  return scalar.startsWith('"') ? JSON.parse(scalar).replaceAll(mark, " ") : scalar;
}

/** Each name, string and number in order, with a line that holds only the mark between them. */
export function textOfJson(json: string): string {
  return (json.match(scalars) ?? []).map(plain).join(`\n${mark}\n`);
}

/** Puts a rewrite of that text back. What is unchanged stays as it was, long integers too. */
export function jsonWithText(json: string, text: string): string {
  const pieces = text.split(new RegExp(`\n?${mark}\n?`));
  if (pieces.length !== (json.match(scalars)?.length ?? 1)) {
    throw new TypeError("a guard that rewrites JSON as text must keep each U+001E, or else return { json }");
  }
  let next = 0;
  return json.replace(scalars, (scalar) => {
    const piece = pieces[next++];
    return piece === scalar && !scalar.startsWith('"') ? scalar : JSON.stringify(piece);
  });
}
