// Stands in for a model, so that the demo needs no key. Each turn has two steps: call a tool, then speak of its result.
import { scriptedModel } from "sidecall/testing";
import * as z from "zod";
import { careGuide, careSources } from "./care-guide.js";
import { catalog, productOf } from "./catalog.js";
import { cartAdd, cartRead, checkoutConfirm, productsSearch } from "./generated/welt/v1/assistant_sidecall.js";
import { sampleOrder } from "./orders.js";
import { phrases } from "./phrases.js";

const help = `I follow a script, so I know only a few things. Try:\n\n${phrases.map((each) => `- ${each}`).join("\n")}`;

const pick = z.object({ sku: z.string() });
const cartLines = z.array(z.object({ name: z.string(), quantity: z.number() }));
const orders = z.object({
  orders: z.array(z.object({ orderId: z.string(), product: z.string(), cancelled: z.boolean() })),
});

export const shopScript = scriptedModel(
  ({ text, action, context, step, resultOf }) => {
    const says = (pattern: RegExp): boolean => pattern.test(text.toLowerCase());

    if (action || says(/\badd\b/)) {
      const named = catalog.find(({ sku }) => text.toLowerCase().includes(sku));
      const sku = action ? pick.parse(action.payload).sku : (named?.sku ?? "ridge");
      if (step === 0) return [{ call: cartAdd, input: { sku, quantity: 1 } }];
      return resultOf(cartAdd)?.ok ? `I added the **${productOf(sku)?.name}** to your cart.` : "I could not add that.";
    }
    if (says(/check ?out/)) {
      if (step === 0) return [{ call: checkoutConfirm, input: {} }];
      return resultOf(checkoutConfirm)?.ok ? "Checkout approved. Thank you!" : "No problem, I have not checked out.";
    }
    if (says(/\bcancel\b/)) {
      const { orderId } = sampleOrder;
      if (step === 0) return [{ call: "order.cancel", input: { orderId } }];
      return resultOf("order.cancel")?.ok ? `Order ${orderId} is cancelled.` : `I left order ${orderId} as it was.`;
    }
    if (says(/\borders?\b/)) {
      if (step === 0) return [{ call: "orders.list", input: {} }];
      const list = orders.safeParse(resultOf("orders.list")?.value).data?.orders;
      return (
        list
          ?.map((each) => `Order ${each.orderId} (${each.product}) is ${each.cancelled ? "cancelled" : "packing"}.`)
          .join(" ") ?? help
      );
    }
    if (says(/\bcart\b/)) {
      if (step === 0) return [{ call: cartRead, input: {} }];
      const result = resultOf(cartRead);
      return result?.ok ? describeCart(result.value) : "I could not read your cart.";
    }
    if (says(/\b(care|long)\b/)) return [careGuide, ...careSources.map((source) => ({ source }))];
    if (says(/\b(this|looking)\b/)) {
      const product = productOf(pick.safeParse(context.product).data?.sku ?? "");
      if (!product) return "Point at a pair on the page, and ask me again.";
      return `That is the **${product.name}**, at $${product.price}. ${product.blurb}.`;
    }
    if (says(/\bboots?\b/)) {
      if (step === 0) return [{ call: productsSearch, input: { query: text } }];
      return resultOf(productsSearch)?.ok ? "Here is what we have. Any that you like?" : "The search did not work.";
    }
    return help;
  },
  { delayMs: 25 },
);

/** The page answers with its lines. From curl, the answer can be any text or JSON. */
function describeCart(value: unknown): string {
  const lines = cartLines.safeParse(value).data?.map(({ name, quantity }) => `${quantity} × ${name}`);
  const contents = lines?.join(", ") ?? (typeof value === "string" ? value : JSON.stringify(value));
  return contents ? `Your cart has: ${contents}` : "Your cart is empty.";
}
