import { type AriaAttributes, type ReactNode, useRef } from "react";
import { useBrowserLayoutEffect } from "./layout-effect.js";
import { useStrings } from "./provider.js";
import { fill } from "./strings.js";
import type { OpenMenu } from "./use-menu.js";

interface MenuListProps {
  id: string;
  menu: OpenMenu | undefined;
}

/** What ties the field to the list. It stays a text box, since a combobox has only one line. */
export function menuAttributes({ id, menu }: MenuListProps): AriaAttributes {
  return {
    "aria-autocomplete": "list",
    "aria-haspopup": "listbox",
    "aria-controls": menu?.choices.length ? id : undefined,
    "aria-activedescendant": menu?.active === undefined ? undefined : `${id}-${menu.active}`,
  };
}

/** Floats above the composer. */
export function MenuList({ id, menu }: MenuListProps): ReactNode {
  const words = useStrings().menu;
  const list = useRef<HTMLDivElement>(null);
  const note = menu && { searching: words.searching, found: words.none, failed: words.failed }[menu.status];
  const count = menu?.choices.length;

  useBrowserLayoutEffect(() => {
    list.current?.children[menu?.active ?? 0]?.scrollIntoView({ block: "nearest" });
  }, [menu?.active, menu?.choices]);

  return (
    <div className="sc-anchor">
      <div className="sc-announce" aria-live="polite">
        {count ? fill(words.count, `${count}`) : menu?.status !== "searching" && note}
      </div>
      {menu && (
        // biome-ignore lint/a11y/noStaticElementInteractions: a press must leave the focus in the field
        <div className="sc-menu" onMouseDown={(event) => event.preventDefault()}>
          {count ? (
            <div
              ref={list}
              id={id}
              className="sc-matches"
              role="listbox"
              tabIndex={0}
              aria-label={menu.trigger === "/" ? words.commands : words.mentions}
              aria-busy={menu.status === "searching"}
            >
              {menu.choices.map((choice, at) => (
                // biome-ignore lint/a11y: the field has the focus, and hears the keys
                <div
                  key={`${choice.type} ${choice.id}`}
                  id={`${id}-${at}`}
                  className="sc-match"
                  role="option"
                  aria-selected={at === menu.active}
                  onClick={() => menu.choose(choice)}
                >
                  <bdi>{choice.label}</bdi>{" "}
                  {choice.description && (
                    <span className="sc-meta">
                      <bdi>{choice.description}</bdi>
                    </span>
                  )}
                </div>
              ))}
            </div>
          ) : (
            <div className="sc-meta">{note}</div>
          )}
        </div>
      )}
    </div>
  );
}
