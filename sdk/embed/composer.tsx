import { type ReactNode, useSyncExternalStore } from "react";
import { createStore } from "zustand/vanilla";
import type { Menu, Menus } from "../client/menus.js";
import { randomId } from "../client/platform.js";
import { type ChatOverlayProps, WholePanel } from "../react/whole-panel.js";
import { Slot } from "./renderers.js";

type Side = "start" | "end";

/** The page's menus and buttons, which outlast each user's client, and the panel that shows them. */
export function createComposer() {
  const store = createStore(() => ({
    menus: {} as Menus,
    buttons: [] as { side: Side; key: string; element: Element }[],
  }));
  const setMenu = (trigger: string, menu: Menu | undefined): void =>
    store.setState(({ menus }) => ({ menus: { ...menus, [trigger]: menu } }));

  return {
    registerMenu(trigger: string, menu: Menu): () => void {
      setMenu(trigger, menu);
      return () => void (store.getState().menus[trigger] === menu && setMenu(trigger, undefined));
    },

    registerButton(element: Element, { side = "start" }: { side?: Side } = {}): () => void {
      const button = { side, key: randomId(), element };
      store.setState(({ buttons }) => ({ buttons: [...buttons, button] }));
      return () => store.setState(({ buttons }) => ({ buttons: buttons.filter((each) => each !== button) }));
    },

    Panel(props: ChatOverlayProps): ReactNode {
      const { menus, buttons } = useSyncExternalStore(store.subscribe, store.getState);
      const slotsAt = (side: Side): ReactNode => {
        const slots = buttons
          .filter((each) => each.side === side)
          .map(({ key, element }) => <Slot key={key} element={element} />);
        return slots.length > 0 && slots;
      };
      const hasMenus = Object.values(menus).some(Boolean);
      return (
        <WholePanel
          {...props}
          {...(hasMenus && { menus })}
          startButtons={slotsAt("start")}
          endButtons={slotsAt("end")}
        />
      );
    },
  };
}
