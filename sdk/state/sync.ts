import { isSameConversation } from "../client/commands.js";
import type { Bookmark } from "../client/conversation.js";
import type { Core } from "../client/core.js";
import { onWindow, randomId } from "../client/platform.js";
import { type LiveState, loadingInfo, type Typed } from "../client/shared-state-handle.js";
import type { JsonObject } from "../contract/schema.js";
import type { State } from "../contract/state.js";
import { stateNamed } from "../timeline/states.js";
import { createCaretKeeper } from "./caret.js";
import { type Channel, createChannel } from "./channel.js";
import { merge } from "./merge.js";
import { isUnsaved, type Replica } from "./replica.js";
import { createUnsaved, placeOf } from "./unsaved.js";
import { isSame } from "./values.js";

export interface StatesOptions {
  core: Core;
  agent: string | undefined;
  storageKey: string | null;
}

export type Sync = ReturnType<typeof syncState>;

/** Shows the value of whichever user and conversation are current. `typed` is what the page has shown so far. */
export function syncState({ core, agent, storageKey }: StatesOptions, contract: State<JsonObject>, typed: Typed) {
  const { name, initial, scope } = contract;
  const { api, user, store } = core;
  const unsaved = createUnsaved(storageKey, name, user);
  const caret = createCaretKeeper(() => current?.refresh());
  const listeners = new Set<() => void>();
  const blank = (): Replica => ({ base: structuredClone(initial), shown: structuredClone(initial) });
  /** The current one, and those of conversations that were left with something unsaved. */
  const channels = new Set<Channel>();
  let current: Channel | undefined;
  /** What is shown while nobody is confirmed. It joins the value of whoever then is. */
  let loose: Replica = typed;
  let loosePlace = unsaved.unconfirmedPlace(randomId());
  let shownTo = { userKey: store.getState().userKey, userTag: user.tag() };
  let view = { value: typed.shown, info: loadingInfo };

  function show(): void {
    const before = view;
    const value = (current?.replica() ?? loose).shown;
    const info = current?.info() ?? { ...loadingInfo, ...(isUnsaved(loose) && { status: "unsaved" as const }) };
    view = { value, info: isSame(info, before.info) ? before.info : info };
    if (view.value === before.value && view.info === before.info) return;
    // After a keystroke the field already has the new text, so its caret is left alone.
    caret.around(before.value, value, () => {
      for (const listener of [...listeners]) listener();
    });
  }

  function open(userTag: string, bookmark: Bookmark | undefined): Channel {
    let place = placeOf(bookmark);
    const replica = unsaved.take(place) ?? { base: loose.base, shown: structuredClone(loose.base) };
    for (const { base, shown } of unsaved.takeUnconfirmed()) replica.shown = merge(base, shown, replica.shown);
    let kept: Replica | undefined;
    const channel: Channel = createChannel(replica, {
      ...{ api, agent, name, userTag, bookmark },
      mayShow: (before, after) => channel !== current || !caret.wouldInterrupt(before, after),
      onChange() {
        const now = channel.replica();
        const next = placeOf(channel.bookmark());
        if (now !== kept || next.key !== place.key) unsaved.keep(next, now, place);
        [kept, place] = [now, next];
        if (channel === current) show();
        else if (channel.isSpent()) {
          unsaved.take(place);
          close(channel);
        }
      },
    });
    [loose, loosePlace] = [blank(), unsaved.unconfirmedPlace(randomId())];
    channels.add(channel);
    return channel;
  }

  function close(channel: Channel): void {
    channel.close();
    channels.delete(channel);
  }

  /** It goes on saving what is typed, and closes once that is done. */
  function leave(channel: Channel): void {
    current = undefined;
    channel.leave();
  }

  function followChat(): void {
    const [userTag, { userKey }] = [user.tag(), store.getState()];
    if (userKey !== shownTo.userKey || (shownTo.userTag && userTag !== shownTo.userTag)) {
      for (const channel of channels) close(channel);
      [current, loose, loosePlace] = [undefined, blank(), unsaved.unconfirmedPlace(randomId())];
    }
    shownTo = { userKey, userTag };
    if (userTag) followConversation(userTag);
    else show();
  }

  function followConversation(userTag: string): void {
    const { bookmark, timeline, view: itemsOf } = core.conversation();
    const found = [...channels].find((channel) => isSameConversation(channel.bookmark() ?? bookmark, bookmark));
    if (current && current !== found) leave(current);
    current = found ?? open(userTag, scope === "user" ? undefined : bookmark);
    current.hear(bookmark, stateNamed(timeline().states, name), itemsOf(timeline().items));
  }

  function change(fields: Partial<Replica>): void {
    if (current) current.change(fields);
    else {
      loose = { ...loose, ...fields };
      unsaved.keep(loosePlace, loose);
      show();
    }
  }

  async function flush(): Promise<void> {
    if (!user.tag()) await user.check();
    followChat();
    await Promise.all([...channels].map((channel) => channel.flush()));
  }

  function wake(): void {
    for (const channel of channels) channel.wake();
  }

  /** Only this tab has what could not be saved, so the browser asks before closing it. */
  function holdTab(event: Event): void {
    if ([...channels].some((channel) => isUnsaved(channel.replica()) && channel.info().error)) event.preventDefault();
  }

  const stops = [
    onWindow("beforeunload", holdTab),
    store.subscribe((now, before) => {
      if (now.connection === "live" && before.connection === "reconnecting") wake();
    }),
    core.onPublish(followChat),
    ...["online", "focus", "visibilitychange"].map((type) => onWindow(type, wake)),
    caret.dispose,
  ];
  unsaved.keep(loosePlace, loose);
  followChat();
  if (!user.tag()) void user.confirm();

  const live: LiveState<JsonObject> = {
    get: () => view.value,
    info: () => view.info,
    // A copy, so that an object that the app has changed in place counts as new.
    set: (value) => change({ shown: { ...value } }),
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
    restore() {
      const { replaced } = view.info;
      if (replaced)
        change({ shown: { ...view.value, ...replaced }, overruled: Object.keys(replaced), dropsReplaced: true });
    },
    dropReplaced: () => void (view.info.replaced && change({ dropsReplaced: true })),
    async clear() {
      // What is to go must be known first.
      await flush().catch((error) => current?.info().status === "refused" || Promise.reject(error));
      change({ shown: blank().shown, overruled: [], dropsReplaced: Boolean(view.info.replaced) });
      await flush();
    },
    save: flush,
  };
  return {
    live,
    dispose(): void {
      for (const stop of stops) stop();
      for (const channel of channels) close(channel);
    },
  };
}
