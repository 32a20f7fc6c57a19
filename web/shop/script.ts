// Stands in for a model, so that the demo needs no key.
import type { JsonObject } from "sidecall";
import { type ScriptedReply, type ScriptedTurn, scriptedModel } from "sidecall/testing";
import * as z from "zod";
import { callThenSay, handOver, helpWith, news, remind } from "../demo/script-parts.js";
import { careGuide, careSources } from "./care-guide.js";
import { catalog, productOf } from "./catalog.js";
import {
  cartAdd,
  cartRead,
  checkoutConfirm,
  fitNotes,
  ordersExport,
  productsSearch,
} from "./generated/welt/v1/assistant_sidecall.js";
import { sampleOrder } from "./orders.js";
import { phrases } from "./phrases.js";

const help = helpWith(phrases);

const pick = z.object({ sku: z.string() });
const cartLines = z.array(z.object({ name: z.string(), quantity: z.number() }));
const orders = z.object({
  orders: z.array(z.object({ orderId: z.string(), product: z.string(), cancelled: z.boolean() })),
});

const adding = /^(?!.*\bremind me\b).*\badd\b/is;
const takingBack = /^(no|don['’]?t|do not|never ?mind)\b/i;

export const shopScript = scriptedModel(
  (turn) => {
    const adds = turn.step === 0 ? addsAskedFor(turn) : [];
    if (adds.length > 0) return adds.map((input) => ({ call: cartAdd, input }));
    const added = turn.step === 1 ? turn.callsOf(cartAdd).map(describeAdd).join(" ") : "";
    const question = turn.inputs.findLast(({ text }) => text && !adding.test(text))?.text ?? "";
    const parts = [news(turn, ordersExport), added || [], answer(question, turn) ?? []].flat();
    if (parts.length > 0) return parts;
    return takingBack.test(turn.text) ? "All right, I will leave it." : help;
  },
  { delayMs: 25 },
);

export const fitterScript = scriptedModel(
  (turn) => {
    const sku = skuIn(turn.text) ?? pick.safeParse(turn.context.product).data?.sku ?? "ridge";
    return callThenSay(turn, fitNotes, { sku }, (value) => z.object({ notes: z.string() }).parse(value).notes);
  },
  { delayMs: 60 },
);

function skuIn(text: string): string | undefined {
  return catalog.find(({ sku }) => text.toLowerCase().includes(sku))?.sku;
}

/** One turn may answer several presses and messages, and a message holds back the adds that had not started. */
function addsAskedFor({ inputs, notRunYet }: ScriptedTurn): JsonObject[] {
  let adds = notRunYet(cartAdd);
  for (const { text, action } of inputs) {
    if (action) adds.push({ sku: pick.parse(action.payload).sku, quantity: 1 });
    else if (takingBack.test(text)) adds = [];
    else if (adding.test(text)) adds.push({ sku: skuIn(text) ?? "ridge", quantity: 1 });
  }
  return adds;
}

function describeAdd({ input, ok }: { input: JsonObject; ok: boolean }): string {
  return ok ? `I added the **${productOf(pick.parse(input).sku)?.name}** to your cart.` : "I could not add that.";
}

/** First a call, if the question needs one, and then words about its result. */
function answer(text: string, turn: ScriptedTurn): ScriptedReply | undefined {
  const { context, has, resultOf } = turn;
  const says = (pattern: RegExp): boolean => pattern.test(text.toLowerCase());
  if (says(/\bremind me\b/)) return remind(text, turn);
  if (says(/\b(person|human)\b/)) return handOver(turn, "The shopper asked for a person.");
  if (says(/\bexport\b/))
    return callThenSay(turn, ordersExport, {}, () => "I have started. Ask me anything meanwhile.");
  if (says(/\b(sizes?|fits?)\b/))
    return callThenSay(turn, "fitter", { message: text }, (advice) => `Our fitter says: ${advice}`);
  if (says(/check ?out/)) {
    if (!resultOf(checkoutConfirm)) {
      return has(checkoutConfirm)
        ? [{ call: checkoutConfirm, input: {} }]
        : "Your cart is empty. Add some boots first.";
    }
    return resultOf(checkoutConfirm)?.ok ? "Checkout approved. Thank you!" : "No problem, I have not checked out.";
  }
  if (says(/\bcancel\b/)) {
    const { orderId } = sampleOrder;
    if (!resultOf("order.cancel")) return [{ call: "order.cancel", input: { orderId } }];
    return resultOf("order.cancel")?.ok ? `Order ${orderId} is cancelled.` : `I left order ${orderId} as it was.`;
  }
  if (says(/\borders?\b/)) {
    if (!resultOf("orders.list")) return [{ call: "orders.list", input: {} }];
    const list = orders.safeParse(resultOf("orders.list")?.value).data?.orders;
    return (
      list
        ?.map((each) => `Order ${each.orderId} (${each.product}) is ${each.cancelled ? "cancelled" : "packing"}.`)
        .join(" ") ?? help
    );
  }
  if (says(/\bcart\b/)) {
    const result = resultOf(cartRead);
    if (!result) return [{ call: cartRead, input: {} }];
    return result.ok ? describeCart(result.value) : "I could not read your cart.";
  }
  if (says(/\b(care|long)\b/)) return [careGuide, ...careSources.map((source) => ({ source }))];
  if (says(/\b(this|looking)\b/)) {
    const product = productOf(pick.safeParse(context.product).data?.sku ?? "");
    if (!product) return "Point at a pair on the page, and ask me again.";
    return `That is the **${product.name}**, at $${product.price}. ${product.blurb}.`;
  }
  if (says(/\bboots?\b/)) {
    if (!resultOf(productsSearch)) return [{ call: productsSearch, input: { query: text } }];
    return resultOf(productsSearch)?.ok ? "Here is what we have. Any that you like?" : "The search did not work.";
  }
  return undefined;
}

/** The page answers with its lines. From curl, the answer can be any text or JSON. */
function describeCart(value: unknown): string {
  const lines = cartLines.safeParse(value).data?.map(({ name, quantity }) => `${quantity} × ${name}`);
  const contents = lines?.join(", ") ?? (typeof value === "string" ? value : JSON.stringify(value));
  return contents ? `Your cart has: ${contents}` : "Your cart is empty.";
}
