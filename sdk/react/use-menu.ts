import { type RefObject, useEffect, useState } from "react";
import { type MenuChoice, type MenuQuery, type Menus, menuQueryAt, searchMenu, withChoice } from "../client/menus.js";
import { useBrowserLayoutEffect } from "./layout-effect.js";
import { useChatOverlay, useChatState } from "./provider.js";

export interface OpenMenu {
  trigger: string;
  /** During a search, those of the one before it. */
  choices: readonly MenuChoice[];
  status: "searching" | "found" | "failed";
  /** The choice that Enter takes. There is none during a search, whose result is yet to be seen. */
  active: number | undefined;
  choose(choice: MenuChoice): void;
  /** Prevents the default of a key that it uses. */
  onKey(key: KeyboardEvent): void;
}

/** The menu that the text before the field's caret asks for. The focus stays in the field. */
export function useMenu(field: RefObject<HTMLTextAreaElement | null>, menus: Menus = {}): OpenMenu | undefined {
  const overlay = useChatOverlay();
  const draft = useChatState((state) => state.draft);
  const mentions = useChatState((state) => state.mentions);
  const caret = useCaret(Object.keys(menus).length > 0 ? field : undefined, draft);
  const asked = caret === undefined ? undefined : menuQueryAt({ draft, mentions }, caret, menus);
  /** Where the menu that Escape closed begins. It stays closed until its character is deleted. */
  const [closed, setClosed] = useState<Pick<MenuQuery, "start">>();
  if (closed && !menus[draft.charAt(closed.start).normalize("NFKC")]) setClosed(undefined);
  const query = asked?.start === closed?.start ? undefined : asked;
  const [found, setActive] = useSearch(menus, query);
  // Words after a name that matches nothing are the rest of the sentence.
  if (!query || (found.choices.length === 0 && query.query.includes(" "))) return undefined;
  const { choices, status } = found;
  const active = status === "found" && choices.length > 0 ? found.active : undefined;

  const choose = (choice: MenuChoice): void => {
    const next = withChoice({ draft, mentions }, query, choice);
    // Setting the value ends an input method's composition, and a value that React finds in place keeps its caret.
    if (field.current) field.current.value = next.draft;
    field.current?.setSelectionRange(next.caret, next.caret);
    overlay.setDraft(next.draft, next);
  };

  const onKey = (event: KeyboardEvent): void => {
    const { key, shiftKey, ctrlKey, metaKey, altKey } = event;
    // The list would go just as Shift+Tab gave it the focus.
    const closes = key === "Escape" || (key === "Tab" && shiftKey);
    if (!closes && (shiftKey || ctrlKey || metaKey || altKey)) return;
    const step = { ArrowDown: 1, ArrowUp: choices.length - 1 }[key];
    if (closes) setClosed(query);
    else if (active === undefined) {
      if (key !== "Enter" || status !== "searching") return;
    } else if (step !== undefined) setActive((active + step) % choices.length);
    else if (key === "Enter" || key === "Tab") choose(choices[active] as MenuChoice);
    else return;
    event.preventDefault();
  };

  return { trigger: query.trigger, choices, status, active, choose, onKey };
}

/** Undefined while the field does not have the focus, or text is selected. */
function useCaret(field: RefObject<HTMLTextAreaElement | null> | undefined, text: string): number | undefined {
  const [caret, setCaret] = useState<number>();
  useBrowserLayoutEffect(() => {
    const element = field?.current;
    if (!element) return;
    const read = (): void => {
      const { selectionStart: start, selectionEnd: end } = element;
      setCaret(start === end && element.matches(":focus") ? end : undefined);
    };
    read();
    const listening = new AbortController();
    for (const type of ["focus", "blur", "selectionchange"]) element.addEventListener(type, read, listening);
    return () => listening.abort();
  }, [field, text]);
  return caret;
}

type Found = Pick<OpenMenu, "choices" | "status"> & { active: number };

function useSearch(menus: Menus, asked: MenuQuery | undefined): [Found, setActive: (active: number) => void] {
  const { trigger = "", query = "" } = asked ?? {};
  const menu = menus[trigger];
  const [last, setLast] = useState<Found & Pick<MenuQuery, "trigger" | "query">>();
  // Menus are often written in place, and so are new at each render. A list that has loaded since has a new length.
  const length = typeof menu === "object" && menu.length;
  // biome-ignore lint/correctness/useExhaustiveDependencies: as above
  useEffect(() => {
    if (!menu) return setLast(undefined);
    const controller = new AbortController();
    const { signal } = controller;
    searchMenu(menu, query, signal).then(
      (choices) => signal.aborted || setLast({ trigger, query, choices, status: "found", active: 0 }),
      (error) => {
        if (signal.aborted) return;
        console.error(error);
        setLast({ trigger, query, choices: [], status: "failed", active: 0 });
      },
    );
    return () => controller.abort();
  }, [trigger, query, length]);
  const own = last?.trigger === trigger ? last : undefined;
  const found: Found = own?.query === query ? own : { choices: own?.choices ?? [], status: "searching", active: 0 };
  return [found, (active) => setLast(last && { ...last, active })];
}
