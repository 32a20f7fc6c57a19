import { Code } from "@connectrpc/connect";
import { ErrorReason } from "../../gen/ts/sidecall/v1/error_pb.js";
import { NoticeCause } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import type { Clock } from "../clock.js";
import { fullIdOf } from "../full-id.js";
import { StepFault } from "../models/failure.js";
import { Refusal } from "../refusal.js";
import type { Charge, Count } from "../store/counters.js";
import { createHolds, leaseEnd } from "./holds.js";
import { isVisitor, type Visiting } from "./identity.js";

const minute = 60_000;
const hour = 60 * minute;
const day = 24 * hour;

/** A server ends each stream after this long, so that credentials are checked again. */
export const streamLifeMs = 9 * minute;

/** Each amount counts until the end of its window, but a stream for as long as it is open. */
const measures = {
  messagesPerMinute: { window: minute, words: "Too many messages." },
  commandsPerMinute: { window: minute, words: "Too many requests." },
  openStreams: { window: minute, words: "Too many conversations are open." },
  visitorsPerHour: { window: hour, words: "The assistant has too many new visitors." },
  tokensPerDay: { window: day, words: "The assistant has reached its limit for today." },
  bytesPerDay: { window: day, words: "Too much has been sent today." },
};

// Anyone can be any number of visitors, so their own limits protect nothing. Between them, a key's visitors get only a
// share of its limit in each window. Past that, a visitor goes on only within an allowance, which is larger the fewer
// others arrived just before them. So a flood's visitors get next to nothing, and those who came earlier get plenty.

/** `share` is what the visitors may have taken in the window, for each one that the key has left. */
const perMinute = { window: minute, share: 3 };
const perDay = { window: hour, share: 1 / 5 };
const crowds: Partial<Record<Measure, typeof perDay>> = {
  messagesPerMinute: perMinute,
  openStreams: perMinute,
  tokensPerDay: perDay,
  bytesPerDay: perDay,
};
/** Of what the key has left, for the first visitor after a quiet spell. The tenth gets a tenth of that. */
const firstAllowance = 1 / 16;
const arrivalsMs = 10 * minute;

const defaultLimits = {
  user: {
    messagesPerMinute: 60,
    commandsPerMinute: 1_200,
    openStreams: 100,
    tokensPerDay: 5_000_000,
    bytesPerDay: 250 * 2 ** 20,
  },
  key: {
    messagesPerMinute: 1_200,
    openStreams: 10_000,
    visitorsPerHour: 2_000,
    tokensPerDay: 25_000_000,
    bytesPerDay: 2_500 * 2 ** 20,
  },
  address: { visitorsPerHour: 60, tokensPerDay: 10_000_000, bytesPerDay: 500 * 2 ** 20 },
  tenant: { tokensPerDay: 250_000_000 },
};

type Measure = keyof typeof measures;
type Subject = keyof typeof defaultLimits;

/** For each user, and for all the users of one key, of one key at one address, and of one tenant. `Infinity` lifts a limit. */
export type Limits = { [Each in Subject]?: Partial<(typeof defaultLimits)[Each]> };

/** Whom something is charged to. */
type Payer = Pick<Visiting, "userId" | "tenantId" | "keyId" | "address">;

/** Adds to a charge that was made, or with a negative amount gives some of it back. It never fails. */
type Adjust = (amount: number) => Promise<unknown>;

export interface Limiter {
  /** Throws LimitReached, having charged nothing, if the amount does not fit. */
  take(measure: Exclude<Measure, "openStreams">, payer: Payer, amount?: number): Promise<Adjust>;
  /** Counts an open stream, or throws LimitReached. Gives the function that ends that. */
  openStream(payer: Payer): Promise<() => void>;
  /** Counts a reader of a session, against no limit. Gives the function that ends that. */
  countReader(sessionId: string): () => void;
  /** Whether one is counted, on any server. */
  hasReader(sessionId: string): Promise<boolean>;
  /** Counts a visitor who has not begun a conversation lately as new. */
  admit(payer: Payer): Promise<void>;
  /** Resolves once the store no longer counts this server's streams. */
  close(): Promise<void>;
}

export class LimitReached extends Refusal {
  readonly retryAfterMs: number;

  constructor(
    words: string,
    readonly retryTime: number,
    now: number,
  ) {
    super(`${words} Try again ${inWords(retryTime - now)}.`, Code.ResourceExhausted, ErrorReason.RATE_LIMITED);
    this.retryAfterMs = retryTime - now;
  }
}

export function checkLimits(limits: Limits): void {
  for (const [subject, given = {}] of Object.entries(limits)) {
    for (const [measure, value] of typeof given === "object" ? Object.entries(given) : [["", given]]) {
      const name = `limits.${subject}${measure && `.${measure}`}`;
      if (!Object.hasOwn(defaultLimits[subject as Subject] ?? {}, measure)) throw new Error(`${name} is not a limit.`);
      if (typeof value !== "number" || !(value >= 0)) throw new Error(`${name} must be a number, or Infinity.`);
    }
  }
}

export function createLimiter(count: Count, clock: Clock, limits: Limits = {}): Limiter {
  const holds = createHolds(count, clock);
  const limitOf = (subject: Subject, measure: Measure): number =>
    ({ ...defaultLimits[subject], ...limits[subject] })[measure as never] ?? Infinity;
  const endOf = (window: number): number => (Math.floor(clock.now() / window) + 1) * window;
  const totalOf = (name: string): Promise<number> => count({ name, amount: 0, expireTime: 0 });
  // If the store fails, the charges stand until they lapse.
  const adjust = (charges: Charge[], amount: number): Promise<unknown> =>
    Promise.allSettled(charges.map((charge) => count({ ...charge, amount })));

  /** Gives the charges that it made. */
  async function charge(measure: Measure, payer: Payer, amount: number): Promise<Charge[]> {
    const { window, words } = measures[measure];
    const crowd = isVisitor(payer) ? crowds[measure] : undefined;
    let made: Charge[] = [];

    function add(name: string, window: number): Promise<number> {
      const expireTime = measure === "openStreams" ? leaseEnd(clock.now()) : endOf(window);
      // These last as long as a stream does. `push` would leave room for 16 more.
      made = made.concat({ name, amount, expireTime });
      return count({ name, amount, expireTime });
    }

    async function checkCrowd(keyName: string, limit: number, own: number): Promise<void> {
      if (!crowd) return;
      const [spent, taken] = await Promise.all([totalOf(keyName), add(`${keyName} visitors`, crowd.window)]);
      const left = limit - spent;
      // If the key itself has no room, that is the reason to give.
      if (taken - amount < left * crowd.share || amount > left || left <= 0) return;
      // One who has been here for longer than places are kept came before any flood.
      const place = (await totalOf(placeNameOf(payer))) || 1;
      if (own * place > left * firstAllowance)
        throw new LimitReached("The assistant is busy.", endOf(crowd.window), clock.now());
      await adjust(made.splice(-1), -amount);
    }

    try {
      let own = 0;
      for (const [subject, id] of subjectsOf(payer)) {
        const limit = limitOf(subject, measure);
        if (limit === Infinity && !(crowd && subject === "user")) continue;
        // Waiting would not help.
        if (measure === "tokensPerDay" && amount > limit) {
          throw new StepFault(
            "This is more than the assistant may read and write in a whole day.",
            false,
            NoticeCause.TOO_LONG,
          );
        }
        const name = [measure, subject, id].join(" ");
        if (subject === "key") await checkCrowd(name, limit, own);
        const total = await add(name, window);
        if (total > limit) throw new LimitReached(words, endOf(window), clock.now());
        if (subject === "user") own = total;
      }
      return made;
    } catch (error) {
      if (error instanceof LimitReached || error instanceof StepFault) await adjust(made, -amount);
      throw error;
    }
  }

  return {
    async take(measure, payer, amount = 1) {
      const charges = await charge(measure, payer, amount);
      return (amount) => adjust(charges, amount);
    },
    openStream: async (payer) => holds.keep(await charge("openStreams", payer, 1)),
    countReader(sessionId) {
      const charges = [{ name: `readers ${sessionId}`, amount: 1, expireTime: leaseEnd(clock.now()) }];
      void adjust(charges, 1);
      return holds.keep(charges);
    },
    hasReader: async (sessionId) => (await totalOf(`readers ${sessionId}`)) > 0,
    async admit(payer) {
      if (!isVisitor(payer) || (await totalOf(placeNameOf(payer))) > 0) return;
      await charge("visitorsPerHour", payer, 1);
      const place = await count({ name: `arrivals ${payer.keyId}`, amount: 1, expireTime: endOf(minute) + arrivalsMs });
      await count({ name: placeNameOf(payer), amount: place, expireTime: endOf(day) + day });
    },
    close: holds.close,
  };
}

/** The narrowest first, so that one user's flood never touches a count that others share. */
function subjectsOf({ address, tenantId = "", userId, keyId }: Payer): [Subject, string][] {
  const subjects: [Subject, string][] = [["user", fullIdOf({ tenantId, userId })]];
  if (keyId && address) subjects.push(["address", `${keyId} ${address}`]);
  if (keyId) subjects.push(["key", keyId]);
  // Users with no tenant are capped together, as one.
  return [...subjects, ["tenant", tenantId]];
}

/** Counts how many visitors had arrived in the last ten minutes when this one did. */
function placeNameOf({ keyId, userId }: Payer): string {
  return `seen ${keyId} ${userId}`;
}

function inWords(ms: number): string {
  const [unit, size] = ms > hour ? ["hour", hour] : ms > minute ? ["minute", minute] : ["second", 1_000];
  const amount = Math.max(1, Math.ceil(ms / size));
  return `in ${amount} ${unit}${amount > 1 ? "s" : ""}`;
}
