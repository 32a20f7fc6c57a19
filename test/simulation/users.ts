import { sessionIdFor } from "../../server/access/identity.js";
import { agentName } from "./agent.js";
import { storageEventMs } from "./browser.js";
import type { Tab } from "./tab.js";
import { check, type World } from "./world.js";

// Who wrote a text and who may see it. This is worked out from what each page has been told, not from what it believes.

export interface Knowledge {
  /** The users whom the page cannot know to have gone, each with the number of the sign-in that brought them. */
  mayShow: Map<string, number>;
  /** Whom the server last named to the page, unless it has since had cause to doubt that. */
  confirmed?: string;
  /** Whom the page took its user for, even if it doubts that now. A new page takes the browser's last known user. */
  presumed?: string;
  /** Another tab has told it that the user of its token has gone, so it does not trust that token. */
  distrusted?: string;
  /** Its latest question about its user, until that is answered. It need not act on the answer to an earlier one. */
  openQuestion?: symbol;
  /** Its next question is the one that `reset()` asks, only to learn whether this user has gone. */
  resetFrom?: { user: string | undefined };
}

export interface Authorship {
  /** The users as whom the page may send it with no further word from a person. */
  authors: string[];
  /** The page did not know who was there, or its user had gone, so the next user may be offered it. */
  isUnsigned: boolean;
}

function credentialsOf({ browser }: World, tab: Tab): string | undefined {
  return browser.credentials === "cookie" ? browser.signedIn : tab.token;
}

export function authorshipIn(world: World, { knowledge }: Tab): Authorship {
  const authors = [...knowledge.mayShow.keys(), world.browser.signedIn].filter(Boolean);
  return { authors, isUnsigned: !knowledge.confirmed || knowledge.confirmed !== world.browser.signedIn };
}

/** After a load, a return from the cache or `reset()`, a page can know no user but the one of its credentials. */
export function forgetUsers(world: World, tab: Tab, more: Partial<Knowledge> = {}): void {
  const user = credentialsOf(world, tab);
  tab.knowledge = { mayShow: new Map(user ? [[user, world.signIns]] : []), ...more };
}

/** The person signs in or out in this tab. */
export function changeUser(world: World, tab: Tab, user: string | undefined): void {
  const { browser } = world;
  browser.hasChangedUser = true;
  browser.signedIn = user;
  tab.token = user;
  welcome(world, user);
}

function welcome(world: World, user: string | undefined): void {
  world.signIns++;
  for (const page of [...world.tabs, ...world.browser.cached]) {
    page.memory.place = undefined;
    if (user && credentialsOf(world, page) === user) page.knowledge.mayShow.set(user, world.signIns);
  }
}

function noteGone(knowledge: Knowledge, signIns: number, hasGone: (user: string) => boolean): void {
  for (const [user, since] of knowledge.mayShow) if (since <= signIns && hasGone(user)) knowledge.mayShow.delete(user);
  if (!knowledge.mayShow.has(knowledge.confirmed)) knowledge.confirmed = undefined;
}

/** Call it as a page asks who its user is. Gives the function to call with the answer. */
export function noteUserQuestion(world: World, tab: Tab): (user: string | undefined) => void {
  const { browser, signIns } = world;
  const { knowledge } = tab;
  const { resetFrom } = knowledge;
  if (credentialsOf(world, tab) || browser.credentials === "cookie") knowledge.resetFrom = undefined;
  const question = Symbol();
  knowledge.openQuestion = question;
  return (answer) => {
    if (knowledge.openQuestion === question) knowledge.openQuestion = undefined;
    if (tab.knowledge !== knowledge || (answer && answer === knowledge.distrusted)) return;
    // A new tab that is not signed in says nothing of the others.
    const before = resetFrom ? resetFrom.user : knowledge.presumed === tab.memory.user ? tab.memory.user : undefined;
    noteGone(knowledge, signIns, (user) => user !== answer);
    knowledge.resetFrom = undefined;
    if (!answer) tab.memory.place = undefined;
    if (!answer && !resetFrom) knowledge.presumed = tab.memory.user = undefined;
    if (answer && before && resetFrom && answer !== before) knowledge.presumed = answer;
    const confirms = !resetFrom && knowledge.mayShow.has(answer);
    if (confirms) {
      knowledge.confirmed = knowledge.presumed = tab.memory.user = browser.lastKnown = answer;
      // A token that still works, in a page that cannot know better, looks like a new sign-in.
      if (browser.credentials === "token" && answer !== browser.signedIn) welcome(world, answer);
    } else if (before && before !== answer && before === browser.lastKnown) browser.lastKnown = undefined;
    else return;
    tellOtherTabs(world, tab, signIns, (user) => (confirms ? user !== answer : user === before));
  };
}

/** What one page has learned, the others can, as soon as they run. */
function tellOtherTabs(world: World, teller: Tab, signIns: number, hasGone: (user: string) => boolean): void {
  const { browser } = world;
  for (const page of [...world.tabs, ...browser.cached].filter((page) => page !== teller)) {
    world.clock.after(page.host, storageEventMs + 1, () => {
      const { knowledge } = page;
      const { presumed, confirmed } = knowledge;
      if (!presumed || !hasGone(presumed)) return;
      knowledge.confirmed = undefined;
      // The news may be out of date itself, and then the page only doubts.
      if (presumed !== browser.signedIn) noteGone(knowledge, signIns, (user) => user === presumed);
      if (browser.credentials === "token") knowledge.distrusted = presumed;
      if (confirmed) world.reached.add("a tab hears from another that its user has gone");
    });
  }
}

export function checkShown(world: World, tab: Tab): void {
  const { sessionId, items, title, outbox, draft } = tab.state();
  const { mayShow } = tab.knowledge;
  const describe = (what: string) => () =>
    `${tab.host.name} shows ${what}, where only [${[...mayShow.keys()]}] can be signed in`;
  const owner = world.logs.get(sessionId)?.owner;
  if (items.length > 0 || title) check(world, "private", mayShow.has(owner), describe(`a session of ${owner}`));
  for (const text of JSON.stringify([outbox, draft]).match(/(message|action|draft) \d+/g) ?? []) {
    const { authors, isUnsigned } = world.inputs.get(text) ?? world.drafts.get(text);
    const isOwn = isUnsigned || authors.some((user) => mayShow.has(user));
    check(world, "private", isOwn, describe(`"${text}" of ${authors}`));
  }
}

/** A tab stays on its conversation, with its draft, until it is moved from within or the session is deleted. */
export function checkPlace(world: World, tab: Tab): void {
  const { memory, host, knowledge } = tab;
  // A page with the last user's token has a conversation of its own.
  if (credentialsOf(world, tab) !== world.browser.signedIn) memory.place = undefined;
  if (!knowledge.confirmed || knowledge.confirmed !== world.browser.signedIn || knowledge.mayShow.size > 1) return;
  const { sessionId, conversationKey, draft } = tab.state();
  const before = memory.place;
  if (!before && knowledge.openQuestion) return;
  memory.place = { sessionId, conversationKey, draft };
  const homeId = before?.sessionId ?? sessionIdFor({ userId: knowledge.confirmed }, agentName, before?.conversationKey);
  if (!before || world.logs.get(homeId)?.isDeleted) return;
  // An empty tab also takes in a message whose session was deleted on its way.
  const isOwn = [...world.inputs.values()].some(
    (input) =>
      (input.memory === memory && input.key === conversationKey) ||
      (world.logs.get(input.sessionId)?.isDeleted && input.logs.has(world.logs.get(sessionId))),
  );
  const isSame = before.conversationKey === conversationKey || before.sessionId === sessionId;
  const describe = (): string =>
    `${host.name} has gone from ${JSON.stringify(before)} to ${JSON.stringify(memory.place)}`;
  const hasDraft = draft === (before.draft ?? draft);
  // A page that sends before it has shown the draft leaves that with the next new conversation.
  check(
    world,
    "unmoved",
    (isSame || (!before.sessionId && isOwn)) && (hasDraft || (!isSame && Boolean(sessionId))),
    describe,
  );
}
