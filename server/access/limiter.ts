import { Code } from "@connectrpc/connect";
import { ErrorReason } from "../../gen/ts/sidecall/v1/error_pb.js";
import { StepFault } from "../models/failure.js";
import { Refusal } from "../refusal.js";
import type { Charge, Count } from "../store/counters.js";
import { isVisitor, type Visiting } from "./identity.js";

const minute = 60_000;
const hour = 60 * minute;
const day = 24 * hour;

/** A server ends each stream after this long, so that credentials are checked again and a dead server's count lapses. */
export const streamLifeMs = 9 * minute;

/** Each amount counts until the end of its window, and then for `plus` more. */
const measures = {
  messagesPerMinute: { window: minute, plus: 0, words: "Too many messages." },
  commandsPerMinute: { window: minute, plus: 0, words: "Too many requests." },
  openStreams: { window: minute, plus: streamLifeMs + minute, words: "Too many conversations are open." },
  visitorsPerHour: { window: hour, plus: 0, words: "The assistant has too many new visitors." },
  tokensPerDay: { window: day, plus: 0, words: "The assistant has reached its limit for today." },
  bytesPerDay: { window: day, plus: 0, words: "Too much has been sent today." },
};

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
  take(measure: Measure, payer: Payer, amount?: number): Promise<Adjust>;
  /** Counts a visitor who has not begun a conversation lately as new. */
  admit(payer: Payer): Promise<void>;
}

export class LimitReached extends Refusal {
  constructor(
    words: string,
    readonly retryTime: number,
  ) {
    super(`${words} Try again ${inWords(retryTime - Date.now())}.`, Code.ResourceExhausted, ErrorReason.RATE_LIMITED);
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

export function createLimiter(count: Count, limits: Limits = {}): Limiter {
  const limitOf = (subject: Subject, measure: Measure): number =>
    ({ ...defaultLimits[subject], ...limits[subject] })[measure as never] ?? Infinity;

  async function take(measure: Measure, { address, tenantId, userId, keyId }: Payer, amount = 1): Promise<Adjust> {
    const { window, plus, words } = measures[measure];
    const end = endOf(window);
    let made: Charge[] = [];
    // If the store fails, the charge stands until it lapses.
    const adjust: Adjust = (amount) => Promise.allSettled(made.map((charge) => count({ ...charge, amount })));
    // The narrowest first, so that one user's flood never touches the count that all of a key's users share.
    const subjects = {
      user: JSON.stringify([tenantId ?? "", userId]),
      address: keyId && address && `${keyId} ${address}`,
      key: keyId,
      tenant: tenantId,
    };
    for (const [subject, id] of Object.entries(subjects)) {
      const limit = limitOf(subject as Subject, measure);
      if (!id || limit === Infinity) continue;
      const charge = { name: [measure, subject, id].join(" "), amount, expireTime: end + plus };
      // Waiting would not help.
      if (measure === "tokensPerDay" && amount > limit) {
        await adjust(-amount);
        throw new StepFault("This is more than the assistant may read and write in a whole day.", false);
      }
      // These last as long as a stream does. `push` would leave room for 16 more, and a template its pieces.
      made = made.concat(charge);
      if ((await count(charge)) <= limit) continue;
      await adjust(-amount);
      throw new LimitReached(words, end);
    }
    return adjust;
  }

  return {
    take,
    async admit(payer) {
      if (!isVisitor(payer)) return;
      const seen = { name: `seen ${payer.keyId} ${payer.userId}`, amount: 0, expireTime: endOf(day) + day };
      if ((await count(seen)) > 0) return;
      await take("visitorsPerHour", payer);
      await count({ ...seen, amount: 1 });
    },
  };
}

function endOf(window: number): number {
  return (Math.floor(Date.now() / window) + 1) * window;
}

function inWords(ms: number): string {
  const [unit, size] = ms > hour ? ["hour", hour] : ms > minute ? ["minute", minute] : ["second", 1_000];
  const amount = Math.max(1, Math.ceil(ms / size));
  return `in ${amount} ${unit}${amount > 1 ? "s" : ""}`;
}
