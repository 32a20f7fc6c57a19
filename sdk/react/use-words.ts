import { useEffect, useMemo, useRef, useSyncExternalStore } from "react";
import { onPageLocale, pageLocale } from "../dom/page-language.js";
import { type Choice, chooseWords, loadedLanguages, loadLanguage } from "./choose-words.js";

/** A provider's words. `awaited` is set only until its first language has come. */
export function useWords(settings: Parameters<typeof chooseWords>[0]): Choice {
  const { subscribe, getState, getInitialState } = loadedLanguages;
  const loaded = useSyncExternalStore(subscribe, getState, getInitialState);
  const page = useSyncExternalStore(onPageLocale, pageLocale, () => "en");
  // An object written inline must not make every item render again.
  const json = JSON.stringify(chooseWords(settings, page, loaded));
  const choice = useMemo((): Choice => JSON.parse(json), [json]);
  const { awaited, mistakes } = choice;
  useEffect(() => {
    if (awaited) void loadLanguage(awaited);
  }, [awaited]);
  const wrong = mistakes.join(", ");
  useEffect(() => {
    if (wrong) console.warn(`Sidecall: these strings are not valid, and are left out: ${wrong}.`);
  }, [wrong]);

  // On a change of language the last one stays until the next has come. Hydration's guess of English does not count.
  const shown = useRef<Choice>(undefined);
  useEffect(() => {
    if (!awaited && page === pageLocale()) shown.current = choice;
  });
  return (awaited && shown.current) || choice;
}
