import { createStore } from "zustand/vanilla";
import { validLocale } from "../dom/page-language.js";
import { bubbleStrings, type Language, languageOf } from "./bubble-strings.js";
import { english, isPlural, type Strings } from "./strings.js";

const downloads: Record<Language, () => Promise<Strings>> = {
  en: async () => english,
  ar: () => import("./languages/arabic.js").then(({ arabic }) => arabic),
  de: () => import("./languages/german.js").then(({ german }) => german),
  es: () => import("./languages/spanish.js").then(({ spanish }) => spanish),
  fr: () => import("./languages/french.js").then(({ french }) => french),
  ja: () => import("./languages/japanese.js").then(({ japanese }) => japanese),
  pt: () => import("./languages/portuguese.js").then(({ portuguese }) => portuguese),
  tr: () => import("./languages/turkish.js").then(({ turkish }) => turkish),
  zh: () => import("./languages/chinese.js").then(({ chinese }) => chinese),
};

/** The languages that have arrived, for all the chats of a page. */
export const loadedLanguages = /* @__PURE__ */ createStore<Partial<Record<Language, Strings>>>(() => ({ en: english }));

/** If the download fails, the chat is in English, which is better than no chat. */
export async function loadLanguage(language: Language): Promise<void> {
  const words = await downloads[language]().catch((error) => {
    console.error(`Sidecall: the words for "${language}" could not be loaded.`, error);
    return { ...english, locale: "en" };
  });
  if (!loadedLanguages.getState()[language]) loadedLanguages.setState({ [language]: words });
}

export interface Choice {
  words: Strings;
  /** The language that is still to be loaded. Its words are blank meanwhile, so that no English flashes up. */
  awaited?: Language;
  /** The app's settings that were left out. */
  mistakes: string[];
}

/** The app's own words, over those of the language that it or else the page has named. */
export function chooseWords(
  { strings, locale: given = Object(strings).locale }: { strings?: unknown; locale?: string },
  pageLocale: string | undefined,
  loaded = loadedLanguages.getState(),
): Choice {
  const named = given ? validLocale(given) : undefined;
  const isWhole = Object.keys(english).every((key) => key in Object(strings));
  const inherited = isWhole ? undefined : languageOf(pageLocale) ? pageLocale : strings ? undefined : "en";
  const locale = named ?? inherited;
  const language = (!isWhole && languageOf(locale)) || "en";
  const base = loaded[language] ?? { ...blank(english), page: english.page, ...bubbleStrings[language] };
  const mistakes: string[] = [];
  const words = merge(english, base, strings, "strings", mistakes) as Strings;
  if (given && !named) mistakes.push("locale");
  return {
    words: { ...words, locale: base.locale === "en" ? "en" : locale },
    awaited: loaded[language] ? undefined : language,
    mistakes,
  };
}

function blank<Words>(words: Words): Words {
  if (typeof words !== "object") return (words && "") as Words;
  return Object.fromEntries(Object.entries(words as object).map(([key, each]) => [key, blank(each)])) as Words;
}

/** The app's words may come from JSON, so whatever is not of the `model`'s kind is left out, and named in `mistakes`. */
function merge(model: unknown, base: unknown, given: unknown, path: string, mistakes: string[]): unknown {
  if (given == null) return base;
  if (typeof given === "string" && (typeof model !== "object" || isPlural(model))) return given;
  // One language's plural forms are of no use to another, so they are replaced together.
  const isTable = typeof model === "object" && (!isPlural(model) || isPlural(given));
  if (!isTable || typeof given !== "object" || Array.isArray(given)) {
    mistakes.push(path);
    return base;
  }
  const table = new Map(isPlural(model) ? [] : Object.entries(base as object));
  const models = new Map(Object.entries(model as object));
  for (const [key, each] of Object.entries(given)) {
    table.set(key, merge(models.get(key), table.get(key), each, `${path}.${key}`, mistakes));
  }
  return Object.fromEntries(table);
}
