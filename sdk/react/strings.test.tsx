import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { chooseWords, loadLanguage } from "./choose-words.js";
import {
  arabic,
  ChatComposer,
  ChatOverlayProvider,
  chinese,
  createChatOverlay,
  english,
  french,
  german,
  japanese,
  portuguese,
  spanish,
  turkish,
} from "./index.js";
import { errorSentence, fillCount, isPlural, type Plural } from "./strings.js";

function composerWith(strings) {
  return renderToStaticMarkup(
    <ChatOverlayProvider overlay={createChatOverlay()} strings={strings}>
      <ChatComposer />
    </ChatOverlayProvider>,
  );
}

test("each overlay has its own words, and those that it leaves out are English", () => {
  expect(composerWith(turkish)).toContain('aria-label="Gönder"');
  expect(composerWith({ send: "Post" })).toMatch(/placeholder="Ask anything".*aria-label="Post"/);
  expect(composerWith(undefined)).toContain('aria-label="Send"');
  expect(chooseWords({ strings: { callStatus: { failed: "Oh no" } } }, "en").words.callStatus).toEqual({
    ...english.callStatus,
    failed: "Oh no",
  });
});

const languages = { arabic, chinese, french, german, japanese, portuguese, spanish, turkish };

function leavesOf(words, path = ""): [string, Plural][] {
  if (typeof words !== "object" || isPlural(words)) return words ? [[path, words]] : [];
  return Object.entries(words).flatMap(([key, each]) => leavesOf(each, `${path}.${key}`));
}

test.for(Object.keys(languages))("%s has each sentence, with a place for a name wherever English has one", (name) => {
  const placesIn = (words) =>
    Object.fromEntries(leavesOf(words).map(([path, each]) => [path, (each.other ?? each).split("{}").length]));
  const { locale, dir, ...words } = languages[name];
  expect(placesIn(words)).toEqual(placesIn(english));
});

test.for(Object.keys(languages))("%s is what its tag loads, with any region", async (name) => {
  const locale = `${languages[name].locale}-CH`;
  const { awaited, words } = chooseWords({}, locale);
  expect(words).toMatchObject({ open: languages[name].open, send: "" });
  await loadLanguage(awaited);
  expect(chooseWords({}, locale)).toEqual({ words: { ...languages[name], locale }, mistakes: [] });
});

test.for([
  [{ locale: "pt-BR" }, "de", ["pt-BR", "Enviar"]],
  [{ strings: { locale: "ja" } }, "de", ["ja", "送信"]],
  [{ strings: { send: "Los" } }, "de-AT", ["de-AT", "Los"]],
  [{ strings: turkish }, "de", ["tr", "Gönder"]],
  [{ strings: english }, "de", [undefined, "Send"]],
  [{ locale: "en" }, "de", ["en", "Send"]],
  [{ locale: "no tag" }, "de", ["de", "Senden"]],
  [{}, "it", ["en", "Send"]],
  [{ strings: { send: "Invia" } }, "it", [undefined, "Invia"]],
])("case %#: the app's setting comes before the page's language", ([settings, page, expected]) => {
  const { words } = chooseWords(settings, page, { en: english, de: german, ja: japanese, pt: portuguese });
  expect([words.locale, words.send]).toEqual(expected);
});

test("a count takes its language's plural form, and an app's own forms replace all of the built-in ones", () => {
  const steps = (words, count) => fillCount(words, words.foldedCalls, count);
  expect([1, 2, 3, 11].map((count) => steps({ ...arabic, locale: "ar-u-nu-latn" }, count))).toEqual([
    "اكتملت خطوة واحدة",
    "اكتملت خطوتان",
    "اكتملت 3 خطوات",
    "اكتملت 11 خطوة",
  ]);
  expect([1, 1200].map((count) => steps(german, count))).toEqual(["1 Schritt erledigt", "1.200 Schritte erledigt"]);
  for (const foldedCalls of ["{} ok", { other: "{} ok" }]) {
    expect(steps(chooseWords({ strings: { foldedCalls } }, "en").words, 1)).toBe("1 ok");
  }
});

test("a failure with no known cause reads as a general sentence", () => {
  expect(errorSentence(german, undefined)).toBe(german.cause["server-error"]);
});
