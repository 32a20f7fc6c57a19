import {
  createContext,
  type ReactNode,
  useContext,
  useEffect,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "react";
import type { Item, LogRecord } from "sidecall/protocol";
import {
  AssistantMessage,
  type ChatComponents,
  ChatMessages,
  ChatOverlayProvider,
  createChatOverlay,
  Form,
  Notice,
  type StringsOverride,
  ToolCard,
  useChatState,
  type WidgetProps,
} from "sidecall/react";
import { decisionOf } from "./approvals.js";
import { type Moment, shownItems } from "./moment.js";
import { Fold, Json } from "./parts.js";
import { hrefOf } from "./route.js";

/** The chat speaks to the user, and whoever reads this is someone else. `Origin` says who approved or declined. */
const strings: StringsOverride = {
  action: "The user chose {}",
  answered: "Answered: {}",
  declined: "Declined: {}",
  waitingCalls: "Waiting for the user: {}",
  unanswerable: "{} waits for the user's answer",
  callStatus: { "awaiting-approval": "{} waits for approval" },
  callNote: { denied: "", deniedWith: "", deniedByApp: "", edited: "", granted: "" },
  background: { asking: "{} waits for the user's answer", cutOff: "{} was cut off while it waited for an answer" },
  stateCall: { user: "Saved in {}, for all of the user's conversations" },
};

const components: ChatComponents = {
  Form: (props) => (
    <Disabled>
      <Form {...props} />
    </Disabled>
  ),
  AssistantMessage: (props) => (
    <>
      <AssistantMessage {...props} />
      <Origin itemId={props.item.id} />
    </>
  ),
  // The chat keeps the words of tools and of the server from users. An operator is looking for just those.
  ToolCard: ({ item, ...props }) => (
    <>
      <Disabled>
        <ToolCard
          {...props}
          item={item.status === "failed" ? { ...item, userMessage: item.reason, errorId: undefined } : item}
        />
      </Disabled>
      <Origin itemId={item.id} />
    </>
  ),
  Notice: ({ item }) => (
    <>
      <Notice item={item.kind === "run-failed" || item.kind === "answer-cut" ? { ...item, kind: undefined } : item} />
      {item.kind === "run-failed" && <FailureLink itemId={item.id} />}
    </>
  ),
};

interface Source {
  sessionId: string;
  items: readonly Item[];
  endedSteps: ReadonlySet<number>;
}

/** What the log knows of the items, and the chat's components are not told. */
const SourceContext = createContext<Source>({ sessionId: "", items: [], endedSteps: new Set() });

interface TranscriptProps {
  sessionId: string;
  records: readonly LogRecord[];
  moment: Moment;
  /** Where the History slider was put. Undefined while live. */
  heldCursor?: unknown;
}

/** The overlay's own components, on a client that never connects and whose store is filled from here. */
export function Transcript({
  sessionId,
  records,
  moment: { items, timeline },
  heldCursor,
}: TranscriptProps): ReactNode {
  const [client] = useState(() => createChatOverlay({ storageKey: null }));
  const names = [...new Set(items.flatMap((item) => (item.type === "widget" ? item.name : [])))].join(" ");
  const overlay = useMemo(() => {
    const widgets = names.split(" ").map((name) => ({ name, component: WidgetStandIn }));
    return { ...client, widgets, connect: () => () => {} };
  }, [client, names]);
  useLayoutEffect(() => client.getStore().setState({ items }), [client, items]);
  const section = useRef<HTMLElement>(null);
  // What happened at the slider's position is at the end. The chat takes a shorter past for a reader who scrolled up.
  // biome-ignore lint/correctness/useExhaustiveDependencies: runs at each move of the slider
  useEffect(() => {
    const frame = requestAnimationFrame(() => {
      const messages = section.current?.querySelector(".sc-messages");
      messages?.scrollTo(0, messages.scrollHeight);
    });
    return () => cancelAnimationFrame(frame);
  }, [heldCursor]);
  const source = useMemo(() => {
    const endedSteps = new Set(records.flatMap(({ step }) => step?.id ?? []));
    return { sessionId, items: timeline.items, endedSteps };
  }, [sessionId, records, timeline]);
  return (
    <section ref={section} className="transcript card" aria-label="Transcript">
      <SourceContext.Provider value={source}>
        <ChatOverlayProvider overlay={overlay} strings={strings} components={components}>
          <ChatMessages
            readOnly
            greeting={timeline.items.length > shownItems && "Earlier items are behind the session's History slider."}
          />
        </ChatOverlayProvider>
      </SourceContext.Provider>
    </section>
  );
}

/** So that nobody takes the user's buttons for their own. */
function Disabled({ children }: { children: ReactNode }): ReactNode {
  return (
    <fieldset className="users-own" disabled>
      {children}
    </fieldset>
  );
}

/** Which step wrote an item, who decided on it, and which subagent took it up. */
function Origin({ itemId }: { itemId: number }): ReactNode {
  const { sessionId, items, endedSteps } = useContext(SourceContext);
  const index = items.findLastIndex(({ id }) => id === itemId);
  const { stepId = 0, content, posted } = items[index] ?? {};
  const call = content?.case === "toolCall" ? content.value : undefined;
  const before = items[index - 1];
  const isLinkedAbove =
    content?.case !== "message" &&
    before?.stepId === stepId &&
    ["message", "toolCall"].includes(before.content.case ?? "");
  const child = call && items.find(({ child }) => child?.callItemId === itemId)?.child;
  return (
    <div className="origin" aria-live="off">
      {call?.approval && <span dir="auto">{decisionOf(call.approval)}</span>}
      {posted && content?.case === "message" && !content.value.operatorName && <span>Posted by the app</span>}
      {endedSteps.has(stepId) && !isLinkedAbove && (
        <a href={hrefOf("session", { id: sessionId, tab: "Steps", step: String(stepId) })}>
          Step {stepId} and its prompt
        </a>
      )}
      {child && <a href={hrefOf("session", { id: child.sessionId })}>The session of {child.agent}</a>}
    </div>
  );
}

function FailureLink({ itemId }: { itemId: number }): ReactNode {
  const { sessionId } = useContext(SourceContext);
  return (
    <div className="origin">
      <a href={hrefOf("session", { id: sessionId, tab: "Steps", step: `failure-${itemId}` })}>Why it failed</a>
    </div>
  );
}

/** The app's components are in the app's bundle, so a widget shows as its props. */
function WidgetStandIn({ props }: WidgetProps): ReactNode {
  // A widget is not told its item.
  const item = useChatState(({ items }) => items.find((each) => each.type === "widget" && each.props === props));
  if (item?.type !== "widget") return null;
  return (
    <>
      <div className="widget">
        <Fold summary={`Widget ${item.name}`}>{() => <Json value={props} />}</Fold>
      </div>
      <Origin itemId={item.id} />
    </>
  );
}
