/** A backslash escape, or a character reference. */
const ESCAPE = /\\[!-/:-@[-`{-~]|&#?\w{1,8};/g;

// HTML names over 2,000 characters, in a table several times the size of this parser.
const NAMES = "amp lt gt quot apos nbsp copy reg trade deg times mdash ndash hellip larr rarr".split(" ");
const CHARACTERS = "&<>\"'\u00a0©®™°×—–…←→";

export function decodeEscapes(text: string): string {
  return text.replace(ESCAPE, (written) => {
    if (written[0] === "\\") return written.slice(1);
    if (!/^&#(\d+|x[\da-f]+);/i.test(written)) return CHARACTERS[NAMES.indexOf(written.slice(1, -1))] ?? written;
    const code = Number(`0${written.slice(2, -1)}`);
    const isValid = code > 0 && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
    return String.fromCodePoint(isValid ? code : 0xfffd);
  });
}
