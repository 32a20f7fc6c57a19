import {
  type MouseEvent,
  type ReactNode,
  type RefObject,
  useContext,
  useEffect,
  useRef,
  useState,
  useSyncExternalStore,
} from "react";
import { smallScreen, trapFocus } from "../dom/full-screen.js";
import { isInPage, type Layout } from "../dom/layouts.js";
import { makeRoomFor } from "../dom/room.js";
import { focusedIn, isWithin } from "../dom/tree.js";
import { Button } from "./button.js";
import { Floating } from "./floating.js";
import { focusField, handFocusOn, hasFocus } from "./focus.js";
import { GrantList } from "./grant-list.js";
import { Header, NewConversation } from "./header.js";
import { useBrowserLayoutEffect } from "./layout-effect.js";
import { MemoryList } from "./memory-list.js";
import { useIsMounted } from "./mounted.js";
import { AwaitsWordsContext, useChatOverlay, useChatState, useStrings } from "./provider.js";
import { CoveredContext } from "./reading.js";
import { KeyedRoot, useKeys } from "./root.js";
import { ThreadList } from "./thread-list.js";
import { Recovering } from "./trouble.js";
import { usePart } from "./use-part.js";
import { useIsWide } from "./wide.js";

export interface ChatPanelProps {
  /** The heading. Defaults to "Assistant". */
  title?: string;
  /**
   * A popup floats in a corner, and a sidebar stands along one side. Inline, it fills its parent and is always open.
   * So does a page, which has the list of conversations beside the chat.
   */
  layout?: Layout;
  /** False lays a sidebar over the page. By default, the page is padded to leave it room. */
  makeRoom?: boolean;
  children?: ReactNode;
}

/** The window: a header, the list of conversations, and its children. */
export function ChatPanel({ layout = "popup", makeRoom = true, ...props }: ChatPanelProps): ReactNode {
  const strings = useStrings();
  const isMounted = useIsMounted();
  const isOpen = useChatState((state) => state.isOpen);
  // Once it has been open it stays mounted, so that closing it loses nothing that a widget holds.
  const [wasOpened, setOpened] = useState(false);
  if (isOpen && !wasOpened) setOpened(true);
  if (useContext(AwaitsWordsContext)) return null;
  const shared = { "data-layout": layout, "aria-label": props.title ?? strings.title };
  const inside = (
    <Recovering>
      <Inside {...props} layout={layout} />
    </Recovering>
  );
  if (!isInPage(layout)) {
    return (
      <Floating>
        {wasOpened && (
          <Dialog takesRoom={makeRoom && layout === "sidebar"} {...shared}>
            {inside}
          </Dialog>
        )}
      </Floating>
    );
  }
  return (
    isMounted && (
      <KeyedRoot className="sc-panel" role="region" {...shared}>
        {inside}
      </KeyedRoot>
    )
  );
}

function Dialog({ takesRoom, ...props }: { takesRoom: boolean; children: ReactNode }): ReactNode {
  const overlay = useChatOverlay();
  const isOpen = useChatState((state) => state.isOpen);
  const isFullScreen = useSyncExternalStore(onResize, () => globalThis.matchMedia?.(smallScreen).matches);
  const frame = useRef<HTMLDivElement>(null);
  useBrowserLayoutEffect(() => {
    if (frame.current && isOpen && isFullScreen) return trapFocus(frame.current);
  }, [isOpen, isFullScreen]);
  useBrowserLayoutEffect(() => {
    if (frame.current && isOpen && takesRoom) return makeRoomFor(frame.current);
  }, [isOpen, takesRoom]);
  useFocusWhileOpen(frame, isOpen);
  useKeys(frame, (event) => event.key === "Escape" && overlay.close());

  /** The page that a link leads to would open unseen, under the panel. */
  function onClick({ target }: MouseEvent): void {
    if (isFullScreen && (target as Element).closest(":is(.sc-markdown, .sc-source) a:not([target])")) overlay.close();
  }

  return (
    <KeyedRoot
      element={frame}
      className="sc-panel"
      role="dialog"
      aria-modal={isFullScreen}
      tabIndex={-1}
      hidden={!isOpen}
      onClick={onClick}
      {...props}
    />
  );
}

function onResize(listener: () => void): () => void {
  const query = globalThis.matchMedia?.(smallScreen);
  query?.addEventListener("change", listener);
  return () => query?.removeEventListener("change", listener);
}

/** Moves the focus into the panel when a person opens it, and back to where it was when it closes. */
function useFocusWhileOpen(frame: RefObject<HTMLElement | null>, isOpen: boolean): void {
  const opener = useRef<HTMLElement>(undefined);
  useBrowserLayoutEffect(() => {
    const panel = frame.current;
    if (!panel) return;
    const focused = focusedIn(panel.ownerDocument);
    if (isOpen) {
      if (!isWithin(focused, panel)) opener.current = focused;
      // A panel that comes back with the page, or that a timer opens, must not take the keyboard.
      if (navigator.userActivation?.isActive !== false) focusField(panel);
    } else if (!focused || isWithin(focused, panel)) {
      const bubble = (root: ParentNode | null) => root?.querySelector<HTMLElement>(".sc-bubble");
      (opener.current ?? bubble(panel.parentNode) ?? bubble(panel.getRootNode() as ParentNode))?.focus();
    }
  }, [frame, isOpen]);
}

function Inside({ title, layout, children }: ChatPanelProps): ReactNode {
  const strings = useStrings();
  const List = usePart("ThreadList", ThreadList);
  const Top = usePart("Header", Header);
  // The list is open for the user who opened it.
  const userKey = useChatState((state) => state.userKey);
  const [listedFor, setListedFor] = useState<string>();
  const body = useRef<HTMLDivElement>(null);
  const isWide = useIsWide(body, layout === "page");
  const [isSideShut, setSideShut] = useState(false);
  const hasSide = isWide && !isSideShut;
  const isListing = listedFor === userKey && !isWide;
  const wasListing = useRef(false);
  const close = (): void => setListedFor(undefined);

  // A new conversation closes the list. Deleting the current one, from inside the list, does not.
  const conversationKey = useChatState((state) => state.conversationKey);
  // biome-ignore lint/correctness/useExhaustiveDependencies: the change is all that matters
  useEffect(() => {
    if (!hasFocus(body.current)) setListedFor(undefined);
  }, [conversationKey]);

  useBrowserLayoutEffect(() => {
    if (isListing) body.current?.focus();
    else if (wasListing.current) focusField(body.current);
    wasListing.current = isListing;
  }, [isListing]);

  useKeys(body, (event) => {
    if (!isListing || event.key !== "Escape") return;
    event.preventDefault();
    close();
  });

  return (
    <>
      <Top title={title} closable={!isInPage(layout)}>
        {List && (
          <Button
            icon={isWide ? "columns" : "history"}
            label={strings.threads}
            aria-expanded={isListing || hasSide}
            onClick={() => (isWide ? setSideShut(hasSide) : setListedFor(isListing ? undefined : userKey))}
          />
        )}
      </Top>
      {List && hasSide && (
        <div className="sc-side">
          <NewConversation />
          <div className="sc-lists">
            <List onClose={() => handFocusOn(body.current)} />
            <GrantList />
            <MemoryList />
          </div>
        </div>
      )}
      <div ref={body} className="sc-body" tabIndex={-1}>
        {/* It keeps its place under the list, and so its draft and its scroll position. */}
        <div className="sc-chat" data-covered={isListing || undefined}>
          <CoveredContext.Provider value={isListing}>{children}</CoveredContext.Provider>
        </div>
        {List && isListing && (
          <div className="sc-cover">
            <GrantList />
            <MemoryList />
            <List onClose={close} />
          </div>
        )}
      </div>
    </>
  );
}
