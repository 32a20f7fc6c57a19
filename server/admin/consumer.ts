import { randomBytes } from "node:crypto";
import { checkName } from "../access/identity.js";
import { within } from "../deadline.js";
import { leaseMs } from "../engine/change.js";
import { InvalidValue } from "../refusal.js";
import type { SessionEvent } from "../runtime/announce.js";
import { eventFromWire } from "../runtime/event-rows.js";
import type { Services } from "../runtime/job.js";
import { repeat } from "../runtime/repeat.js";
import type { Progress } from "../store/consumers.js";

/** The event counts as handled once this has returned, or its promise has resolved. */
export type EventHandler = (event: SessionEvent) => unknown;

export interface ConsumeOptions {
  /** How often an event is tried before it is set aside. Defaults to 5. With `Infinity`, later events wait for it. */
  attempts?: number;
  /** Keeps sensitive tools' payloads, which are otherwise masked. */
  unmasked?: boolean;
}

export interface EventConsumer {
  /** The events that were given up on, oldest first. They are kept for as long as any other. */
  eventsSetAside(): Promise<SessionEvent[]>;
  /** Hands each of those to the handler once more. One that fails again stays set aside. */
  retrySetAside(): Promise<void>;
  /** Ends this server's part, once the handler has returned. The name keeps its place in the feed. */
  stop(): Promise<void>;
}

const handlerMs = 60_000;
const firstPauseMs = 1_000;
const maxPauseMs = 60_000;

/** Hands the feed's events to `handler`, one at a time. Of the servers that consume under one name, one works at a time. */
export function startConsumer(services: Services, name: string, handler: EventHandler, options: ConsumeOptions = {}) {
  const { clock, store, journal, report } = services;
  const { attempts: maxAttempts = 5 } = options;
  checkName("A consumer's name", name);
  if (!name || typeof handler !== "function") throw new InvalidValue("consumeEvents needs a name and a function.");
  if (!(maxAttempts >= 1)) throw new InvalidValue("`attempts` must be at least 1.");
  const who = `The consumer ${JSON.stringify(name)}`;
  const holder = randomBytes(6).toString("hex");
  let isStopped = false;

  /** Also renews the lease, and says whether this server still has it. */
  const save = (changes: Partial<Progress> = {}): Promise<boolean> =>
    store.updateConsumer(name, holder, { busyUntil: clock.now() + leaseMs, ...changes });

  /** Undefined if it has gone with its session. */
  async function read(position: number): Promise<SessionEvent | undefined> {
    const { readEvent } = await import("./read-event.js");
    const [bytes] = await store.readEvents([position]);
    return bytes && eventFromWire(await readEvent(journal, bytes, options));
  }

  /** Says whether it worked. */
  async function hand(event: SessionEvent): Promise<boolean> {
    try {
      await within(clock, handlerMs, "the handler", Promise.resolve(event).then(handler));
      return true;
    } catch (error) {
      report(`${who} failed on event ${event.id}`, error, event.sessionId);
      return false;
    }
  }

  /** Says whether to go on to the next event. */
  async function deliver(position: number, earlierAttempts: number): Promise<boolean> {
    let attempts = earlierAttempts;
    const event = await read(position);
    if (!event) return true;
    if (attempts < maxAttempts) {
      // Counted first, so that an event which kills the process is set aside in the end too.
      if (!(await save({ position: position - 1, attempts: ++attempts }))) return false;
      if (await hand(event)) return true;
    }
    if (attempts < maxAttempts) {
      await save({ holder: "", busyUntil: clock.now() + Math.min(firstPauseMs * 2 ** (attempts - 1), maxPauseMs) });
      return false;
    }
    await store.setEventAside(name, position);
    const advice = `It was tried ${attempts} times. Call retrySetAside() once the cause is mended.`;
    report(`${who} has set event ${event.id} aside`, advice, event.sessionId);
    return true;
  }

  async function deliverAll({ position, attempts }: Progress): Promise<void> {
    const begun = position + 1;
    for (let hasMore = true; hasMore && !isStopped; ) {
      const found = await store.findEvents(position, clock.now());
      if (position < found.expired) {
        report(`${who} has missed events`, "They passed `eventRetentionDays` before it had handled them.");
      }
      for (const next of found.events) {
        if (isStopped) break;
        if (!(await deliver(next.position, next.position === begun ? attempts : 0))) return;
        position = next.position;
      }
      position = Math.max(position, found.expired);
      hasMore = found.hasMore;
    }
    await save({ position, attempts: position < begun ? attempts : 0, holder: "", busyUntil: 0 });
  }

  async function catchUp(): Promise<void> {
    // While there is nothing to do, nothing is written and no lease is held.
    const known = await store.findConsumer(name);
    if (known && known.busyUntil > clock.now()) return;
    const { events, expired } = await store.findEvents(known?.position ?? 0, clock.now());
    if (known && events.length === 0 && known.position >= expired) return;
    const claim = { position: expired, holder, busyUntil: clock.now() + leaseMs };
    const progress = await store.claimConsumer(name, claim, clock.now());
    if (!progress) return;
    // If a renewal fails, the next save tells.
    const renewal = clock.every(leaseMs / 3, () => save().catch(() => {})).unref();
    await deliverAll(progress).finally(() => renewal.cancel());
  }

  // Its timer keeps the process alive, since consuming may be all that the process is for.
  const repeating = repeat(clock, catchUp, (error) => report(`${who} could not read the feed`, error));

  const consumer: EventConsumer = {
    async eventsSetAside() {
      const events: SessionEvent[] = [];
      for (const position of await store.eventsSetAside(name)) {
        const event = await read(position);
        if (event) events.push(event);
      }
      return events;
    },
    async retrySetAside() {
      for (const position of await store.eventsSetAside(name)) {
        const event = await read(position);
        if (!event || (await hand(event))) await store.clearEventAside(name, position);
      }
    },
    stop() {
      isStopped = true;
      return repeating.stop();
    },
  };
  return { consumer, run: repeating.run };
}
