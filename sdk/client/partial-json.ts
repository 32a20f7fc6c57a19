/** Reads JSON while it streams in. Malformed input never throws: reading stops, and the last good value stays. */
export interface PartialJsonParser {
  push(chunk: string): void;
  /**
   * What is readable so far, without any unfinished key, number, literal, escape or surrogate pair.
   * A result is never mutated, and every part of it that has not changed since keeps its identity.
   */
  value(): unknown;
}

type Container = unknown[] | Record<string, unknown>;

/** An open array or object. */
interface Level {
  /** The finished members. Mutated in place, so only copies leave while the level is open. */
  members: Container;
  key: string;
  /** The copy last handed out, for as long as it is up to date. */
  copy?: Container;
}

type Expected = "value" | "value or end" | "key" | "key or end" | "colon" | "comma or end" | "nothing";

const MAX_DEPTH = 64;
const STRING_RUN = /[ !#-[\]-\uffff]+/y;
const UNFINISHED_ESCAPE = /^\\(u[\da-fA-F]{0,3})?$/;

export function createPartialJsonParser(): PartialJsonParser {
  const levels: Level[] = [];
  let root: unknown;
  let expected: Expected = "value";
  let text: string | undefined; // the open string or key
  let highSurrogate = ""; // kept out of `text`, whose end cannot be inspected without flattening it
  let token = ""; // the open escape, number or literal

  const expects = (what: "key" | "value") => expected.startsWith(what);

  function markChanged() {
    for (const level of levels) level.copy = undefined;
  }

  function finishValue(value: unknown) {
    const level = levels.at(-1);
    if (level) addMember(level.members, level.key, value);
    else root = value;
    expected = level ? "comma or end" : "nothing";
  }

  function finishToken() {
    const value = parseScalar(token);
    token = "";
    if (value === undefined) expected = "nothing";
    else {
      markChanged();
      finishValue(value);
    }
  }

  function appendText(run: string, isLast = false) {
    const joined = highSurrogate + run;
    highSurrogate = !isLast && /[\ud800-\udbff]/.test(joined.slice(-1)) ? joined.slice(-1) : "";
    const readable = highSurrogate ? joined.slice(0, -1) : joined;
    text += readable;
    if (readable && expects("value")) markChanged();
  }

  function readInString(char: string) {
    if (token || char !== '"') {
      token += char;
      if (UNFINISHED_ESCAPE.test(token)) return;
      const decoded = parseScalar(`"${token}"`);
      token = "";
      if (typeof decoded === "string") appendText(decoded);
      else stopInString();
      return;
    }
    appendText("", true);
    const level = levels.at(-1);
    if (level && expects("key")) {
      level.key = text ?? "";
      expected = "colon";
    } else finishValue(text);
    text = undefined;
  }

  function stopInString() {
    if (expects("value")) finishValue(text);
    expected = "nothing";
  }

  function readOutsideString(char: string) {
    if (expects("value") && /[\w.+-]/.test(char)) {
      token += char;
      if (token.length < 6 && /^(true|false|null)$/.test(token)) finishToken();
      return;
    }
    if (token) finishToken();
    if (expected === "nothing" || " \t\r\n".includes(char)) return;

    const level = levels.at(-1);
    const inArray = Array.isArray(level?.members);
    if (char === '"' && (expects("key") || expects("value"))) {
      text = "";
      if (expects("value")) markChanged();
    } else if ((char === "[" || char === "{") && expects("value") && levels.length < MAX_DEPTH) {
      markChanged();
      levels.push({ members: char === "[" ? [] : {}, key: "" });
      expected = char === "[" ? "value or end" : "key or end";
    } else if (level && char === (inArray ? "]" : "}") && expected.endsWith("end")) {
      levels.pop();
      finishValue(level.copy ?? level.members);
    } else if (char === "," && expected === "comma or end") expected = inArray ? "value" : "key";
    else expected = char === ":" && expected === "colon" ? "value" : "nothing";
  }

  return {
    push(chunk) {
      for (let at = 0; at < chunk.length && expected !== "nothing"; ) {
        STRING_RUN.lastIndex = at;
        const run = text !== undefined && !token ? STRING_RUN.exec(chunk)?.[0] : undefined;
        if (run) appendText(run);
        else if (text !== undefined) readInString(chunk.charAt(at));
        else readOutsideString(chunk.charAt(at));
        at += run?.length ?? 1;
      }
    },

    value() {
      // Nothing marks the end of a number that is the whole document, so it shows as it stands.
      if (token && text === undefined && !levels.length) root = parseScalar(token) ?? root;
      let open: unknown = expects("value") ? text : undefined;
      for (const level of [...levels].reverse()) {
        if (!level.copy) {
          level.copy = Array.isArray(level.members) ? level.members.slice() : { ...level.members };
          if (open !== undefined) addMember(level.copy, level.key, open);
        }
        open = level.copy;
      }
      return open ?? root;
    },
  };
}

function addMember(container: Container, key: string, value: unknown) {
  if (Array.isArray(container)) container.push(value);
  else if (key !== "__proto__") container[key] = value;
  else Object.defineProperty(container, key, { value, enumerable: true, writable: true, configurable: true });
}

function parseScalar(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}
