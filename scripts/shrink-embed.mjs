// What the embed's build does for size beyond an ordinary minifier. Together it saves about 1.5 kB of gzip.
import { readFileSync } from "node:fs";
import { minify } from "terser";
import { withMinifiedCss } from "./minify-css.mjs";

/**
 * Properties that never leave the bundle, and so can have short names. Leaving a name out only costs a few bytes.
 * Never list one that the page, the DOM, the server or storage sees.
 */
const privateNames = `
  accept acknowledged addWidget adjust basePrefix blankDepth blocks buttons cancelSoon closable closes columns command
  commands component componentWillUnmount componentWillUpdate connection Consumer contextType controller conversationKey
  copy courier current demand depth diffed dispose earlierLines element fallback follow forceUpdate forgetFailures
  getChildContext getDerivedStateFromError getDerivedStateFromProps getInitialState getState getStore getToken handler
  hasOlder holdPlace hurry indent inlines inLink inputs inTightList inWord isBusy isOpen isReady isWatched lastLine
  leave lifetime loose marker members nativeEvent onChange onError onLimited onRefused onSent onStatus onUpdate opens
  origins outbox overlay parser patchCount pausing pending perform persistently phase primary Provider publish
  quoteDepth readOnly registry render renderer reporting resend rest restore resume retrying rows runner saved sent
  setState settle shouldComponentUpdate storageKey store streams submitResult summary sync syncManifest timeline
  timeoutMs unfinished view wake wholeLines
`
  .trim()
  .split(/\s+/);

/** Preact looks for these on each component, or in its options. Nothing here has them. */
const unusedHooks =
  "componentWillMount|componentDidMount|componentWillReceiveProps|componentDidUpdate|componentDidCatch|getSnapshotBeforeUpdate|debounceRendering|vnode";

function rewriting(filter, rewrite) {
  const load = ({ path }) => ({ contents: rewrite(readFileSync(path, "utf8"), path), loader: "default" });
  return { name: "rewrite", setup: (bundler) => bundler.onLoad({ filter }, load) };
}

/** From the comment "The embed ends here." to the end of its block, or of the stylesheet. */
const restOfBlock = /^( *)\/[/*] The embed ends here\..*?\n(?=`;|(?!\1) *})/gms;

/** Leaves out what only the React overlay has: its parts, and the styles, icons, words and data that they use. */
export const onlyBasicParts = rewriting(/sdk.(react|client|timeline).[\w-]+\.tsx?$/, (source, path) => {
  const basic = source
    .replace(/usePart\("\w+"\)/g, "undefined")
    .replace(/withDetails\(item, (viewOf\(item\))\)/, "$1")
    .replace(restOfBlock, "");
  return path.endsWith("css.ts") ? withMinifiedCss(basic) : basic;
});

/** Takes out of the light stub's tables each field that `code` never names, and so cannot read. */
export function onlyFieldsIn(code) {
  const words = new Set(code.match(/\w+/g));
  // The reducer and the outbox name these, but nothing in the embed shows them.
  for (const name of ["attachments", "feedback", "form"]) words.delete(name);
  const field = /(\w+): (?:""|0|false|sidecall_\w+|\["\w+"(?:, \w+|, "")?\])(?:,|(?= }))/g;
  return rewriting(/_light\.ts$/, (tables) =>
    tables.replace(field, (written, name) => (words.has(name) || name === "response" ? written : "")),
  );
}

/** Inside a shadow root, classes and private custom properties are nobody else's business. */
function withShortStyleNames(code) {
  const letters = "abcdefghijklmnopqrstuvwxyz";
  const names = [];
  return code.replace(/(?<![\w-])(sc-|--_)[a-z-]+/g, (name, prefix) => {
    if (!names.includes(name)) names.push(name);
    const index = names.indexOf(name);
    return prefix + letters[index % 26] + (letters[Math.floor(index / 26) - 1] ?? "");
  });
}

function withoutUnusedHooks(code) {
  const rest = code.replace(new RegExp(`(?<![\\w$.])[\\w$]+\\.(${unusedHooks})\\b`, "g"), "(void 0)");
  const used = rest.match(unusedHooks);
  if (used) throw new Error(`The embed now uses ${used}. Take it out of unusedHooks.`);
  return rest;
}

/** Nothing in the chat is raw HTML or MathML, so Preact's tests for those are always false. */
function withoutUnusedMarkup(code) {
  const names = `"(?:dangerouslySetInnerHTML|math|foreignObject|http://www.w3.org/1998/Math/MathML)"`;
  return code.replace(new RegExp(`${names}==[\\w$]+|(?<![\\w$.])[\\w$]+==${names}`, "g"), "!1");
}

export async function shrink(bundled, preamble) {
  const protocol =
    readFileSync("gen/ts/sidecall/v1/session_service_pb.ts", "utf8") +
    readFileSync("gen/ts/sidecall/v1/session_service_light.ts", "utf8");
  const shared = privateNames.find((name) => new RegExp(` "?${name}"?: `).test(protocol) && name !== "streams");
  if (shared) throw new Error(`"${shared}" is a field of the protocol. Take it out of privateNames.`);
  const { code } = await minify(withShortStyleNames(withoutUnusedMarkup(withoutUnusedHooks(bundled))), {
    ecma: 2022,
    compress: { passes: 3, reduce_funcs: false, pure_getters: true, unsafe_arrows: true, keep_fargs: false },
    mangle: { properties: { regex: new RegExp(`^(${privateNames.join("|")})$`), builtins: true } },
    format: { preamble },
  });
  // With a byte order mark, a browser reads UTF-8 whatever the page's encoding and the server's headers are.
  return `\ufeff${code}`;
}
