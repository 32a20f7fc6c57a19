import { type ReactNode, useId, useRef } from "react";
import { canSendDraft } from "../client/drafts.js";
import type { Menus } from "../client/menus.js";
import { isSendKey } from "../dom/keys.js";
import { tabStopsIn } from "../dom/tree.js";
import { Boundary } from "./boundary.js";
import { Button } from "./button.js";
import { FilePicker } from "./file-picker.js";
import { useFitToText } from "./fit-to-text.js";
import { useBrowserLayoutEffect } from "./layout-effect.js";
import { DraftMentions } from "./mentions.js";
import { MenuList, menuAttributes } from "./menu-list.js";
import { unawaited, useChatOverlay, useChatState, useStrings } from "./provider.js";
import { KeyedRoot, useKeys } from "./root.js";
import { StatusLine } from "./status-line.js";
import { Recovering } from "./trouble.js";
import { Uploads } from "./uploads.js";
import { useMenu } from "./use-menu.js";

export interface ChatComposerProps {
  placeholder?: string;
  /** False takes no files, for an agent that allows none. */
  attachments?: boolean;
  /** What "@", "/" or another character offers. A choice goes with the message, as a mention. */
  menus?: Menus;
  /** The app's own controls, after the button that attaches files. */
  startButtons?: ReactNode;
  /** The app's own controls, before Send. */
  endButtons?: ReactNode;
}

/** The message field, with Send and Stop. Files come by its button, by pasting, or by a drop on the panel. */
export function ChatComposer(props: ChatComposerProps): ReactNode {
  const frame = useRef<HTMLDivElement>(null);
  // On the way back from here, a call that waits comes before the buttons of whatever was added after it.
  useKeys(frame, (event, target) => {
    if (event.key !== "Tab" || !event.shiftKey || !frame.current || target !== tabStopsIn(frame.current)[0]) return;
    const chat = frame.current.closest(".sc-panel") ?? frame.current.parentElement;
    const last = [...(chat?.querySelectorAll(".sc-call[data-waiting]") ?? [])].flatMap(tabStopsIn).at(-1);
    if (last) event.preventDefault();
    last?.focus();
  });
  return (
    <KeyedRoot element={frame} className="sc-composer">
      <Recovering>
        <StatusLine />
        <Compose {...props} />
      </Recovering>
    </KeyedRoot>
  );
}

function Compose({ placeholder, attachments = true, menus, startButtons, endButtons }: ChatComposerProps): ReactNode {
  const overlay = useChatOverlay();
  const strings = useStrings();
  const draft = useChatState((state) => state.draft);
  const canSend = useChatState(canSendDraft);
  const canStop = useChatState(({ run }) => run === "running" || run === "waiting");
  const field = useRef<HTMLTextAreaElement>(null);
  const focus = (): void => field.current?.focus();
  const list = { id: useId(), menu: useMenu(field, menus) };
  useFitToText(field, draft);
  // When one of the app's buttons writes in the draft, the person goes on from there.
  useBrowserLayoutEffect(() => {
    if (field.current?.parentElement?.querySelector(".sc-slot:focus-within")) focus();
  }, [draft]);
  useKeys(field, (event) => {
    list.menu?.onKey(event);
    if (event.defaultPrevented || !isSendKey(event)) return;
    event.preventDefault();
    send();
  });

  function send(): void {
    unawaited(overlay.sendDraft());
    focus();
  }

  function stop(): void {
    unawaited(overlay.stop());
    focus();
  }

  return (
    <>
      {menus && <MenuList {...list} />}
      <div className="sc-compose">
        <Uploads onRemoved={focus} />
        <DraftMentions onRemoved={focus} />
        {attachments && <FilePicker />}
        <Slot side="start">{startButtons}</Slot>
        <textarea
          ref={field}
          className="sc-input"
          rows={1}
          dir={draft ? "auto" : undefined}
          aria-label={strings.message}
          placeholder={placeholder ?? strings.placeholder}
          {...(menus && menuAttributes(list))}
          value={draft}
          onInput={(event) => overlay.setDraft(event.currentTarget.value)}
        />
        <Slot side="end">{endButtons}</Slot>
        {/* Stop never takes Send's place, where a double click would land on it. */}
        {canStop && <Button icon="stop" label={strings.stop} onClick={stop} />}
        <Button icon="send" label={strings.send} primary disabled={!canSend} onClick={send} />
      </div>
    </>
  );
}

/** A fault in the app's controls leaves the field working. */
function Slot({ side, children }: { side: "start" | "end"; children: ReactNode }): ReactNode {
  if (!children) return null;
  return (
    <div className="sc-slot" data-side={side}>
      <Boundary inputs={[children]} fallback={null}>
        {children}
      </Boundary>
    </div>
  );
}
