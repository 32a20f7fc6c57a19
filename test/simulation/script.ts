import fc from "fast-check";

// What can happen, as plain data: a script can be shrunk, printed and replayed.

export const oneOf = fc.constantFrom;
const exactly = fc.constant;
export const record = <Shape>(shape: { [Key in keyof Shape]: fc.Arbitrary<Shape[Key]> }) =>
  fc.record(shape, { noNullPrototype: true });

/** Picks among the servers, tabs or calls that there are when the move is made, wrapping round. */
export const index = fc.nat(5);

const call = record({
  tool: oneOf(
    ...(["page_write", "page_read", "page_ask", "page_scoped", "page_navigate"] as const),
    ...(["server_write", "server_read", "server_ask", "question", "widget", "widget", "absent"] as const),
  ),
  takesMs: oneOf(0, 0, 200, 200, 3_000, 15_000, 40_000),
  fails: oneOf(false, false, false, true),
});
const modelFault = oneOf("overloaded", "refuses", "breaks off", "hangs", "dawdles", "dawdles");
/** It lies in wait for a method, since chance alone would seldom hit the moment of a claim or a result. */
const networkFault = record({
  on: oneOf(
    "any",
    "any",
    "sendMessage",
    "getUser",
    "claimToolCall",
    "reserveToolCall",
    "submitToolResult",
    "submitToolResult",
    "decideApproval",
    "stopRun",
  ),
  kind: oneOf("request lost", "reply lost", "reply lost", "request late", "reply late", "page reloads"),
});
const storeFault = oneOf("slow", "failing", "unreachable");
const plan = fc.array(fc.array(call, { minLength: 1, maxLength: 3 }), { maxLength: 3 });

export const weighted = <Name extends string, Shape>(
  weight: number,
  name: Name,
  shape: { [Key in keyof Shape]: fc.Arbitrary<Shape[Key]> },
) => ({
  weight,
  arbitrary: record({ do: exactly(name), ...shape, thenMs: pause }) as fc.Arbitrary<
    Shape & { do: Name; thenMs: number }
  >,
});
const pause = oneOf(0, 10, 40, 100, 250, 250, 600, 600, 600, 2_500, 2_500, 12_000);

export const users = ["ann", "bob", "cat"];
const ending = oneOf("unloads", "unloads", "crashes");

const personsMove = fc.oneof(
  weighted(14, "send", { tab: index, plan }),
  weighted(5, "pressWidget", { tab: index, plan }),
  weighted(4, "stop", { tab: index }),
  weighted(8, "answer", { tab: index, call: index, agrees: oneOf(true, true, false) }),
  weighted(3, "resend", { tab: index }),
  weighted(1, "discard", { tab: index }),
  weighted(2, "type", { tab: index }),
  weighted(1, "reset", { tab: index }),
  weighted(2, "newConversation", { tab: index }),
  weighted(2, "openThread", { tab: index, session: index }),
  weighted(1, "deleteSession", { session: index }),
);

const browsersMove = fc.oneof(
  weighted(3, "openTab", {}),
  weighted(1, "duplicateTab", { tab: index }),
  weighted(3, "reloadTab", { tab: index, ending }),
  weighted(1, "closeTab", { tab: index, ending }),
  weighted(2, "route", { tab: index, url: index }),
  weighted(2, "followLink", { tab: index, url: index }),
  weighted(2, "goBack", { tab: index }),
  weighted(1, "toggleHidden", { tab: index }),
  weighted(2, "freezeTab", { tab: index }),
  weighted(2, "goOffline", {}),
  weighted(4, "comeOnline", { afterSleepMs: oneOf(0, 0, 0, 660_000), isAnnounced: fc.boolean() }),
  // An app may tell the chat of a change, or load a page, or do neither.
  weighted(3, "changeUser", {
    tab: index,
    to: oneOf(...users, "ann", "nobody"),
    app: oneOf("resets", "loads a page", "does nothing"),
  }),
);

export const troubleStore = weighted(3, "troubleStore", {
  server: index,
  fault: storeFault,
  forMs: oneOf(100, 1_000, 12_000),
});
export const outages = [
  weighted(3, "crash", { server: index, forMs: oneOf(100, 3_000, 20_000) }),
  weighted(2, "close", { server: index, forMs: oneOf(100, 3_000) }),
  weighted(3, "pause", { server: index, forMs: oneOf(500, 13_000, 25_000) }),
];

const fault = fc.oneof(
  weighted(2, "cut", { tab: index, silently: fc.boolean() }),
  weighted(7, "troubleNetwork", { faults: fc.array(networkFault, { minLength: 1, maxLength: 7 }) }),
  weighted(3, "troubleModel", { faults: fc.array(modelFault, { minLength: 1, maxLength: 3 }) }),
  troubleStore,
  weighted(2, "limitRate", { limit: oneOf("messagesPerMinute", "commandsPerMinute"), forMs: oneOf(1_000, 12_000) }),
  ...outages,
  weighted(2, "stallOnGrant", {}),
  weighted(4, "jumpClock", { byMs: oneOf(11_000, 61_000, 61_000, 301_000, -5_000) }),
  weighted(1, "skewClock", { server: index, byMs: oneOf(2_000, 12_000, -12_000) }),
);

/** With every kind of trouble in every script, few would get far enough into a turn to meet a rare race. */
const mix = (person: number, browser: number, faults: number) =>
  fc.array(
    fc.oneof(
      { weight: person, arbitrary: personsMove },
      { weight: browser, arbitrary: browsersMove },
      { weight: faults, arbitrary: fault },
    ),
    { maxLength: 50, size: "max" },
  );

export const scripts = record({
  /** Decides latencies, jitter, ids and which server takes each request. */
  seed: fc.noShrink(fc.nat()),
  servers: fc.integer({ min: 2, max: 3 }),
  credentials: oneOf("cookie", "token"),
  moves: fc.oneof(mix(4, 1, 5), mix(5, 4, 1), mix(4, 3, 3)),
});

export type ValueOf<Arbitrary> = Arbitrary extends fc.Arbitrary<infer Value> ? Value : never;
export type Script = ValueOf<typeof scripts>;
export type Move = Script["moves"][number];
export type Call = ValueOf<typeof call>;
export type ModelFault = ValueOf<typeof modelFault>;
export type StoreFault = ValueOf<typeof storeFault>;
export type NetworkFault = ValueOf<typeof networkFault>;
