import { setTimeout as sleep } from "node:timers/promises";
import { agentTool, defineAgent, handoffTool, implement, type LanguageModel, reminderTools } from "sidecall/server";
import { serviceTools } from "sidecall/services";
import { createDownloads } from "../demo/downloads.js";
import type { Records } from "../demo/records.js";
import { search } from "./catalog.js";
import {
  cartAdd,
  cartRead,
  checkoutConfirm,
  ordersExport,
  productCarousel,
  productsSearch,
} from "./generated/welt/v1/assistant_sidecall.js";
import { OrderService } from "./generated/welt/v1/orders_sidecall.js";
import { startOrderService } from "./orders.js";

const instructions = `You are the assistant of Welt, a boot shop. Act by calling tools, then answer in one or two sentences.
A search shows its products to the shopper, so do not list them again.
When the shopper chooses addToCart on a product, add that sku to the cart.
To cancel an order, look up its id first. Never ask for approval in words: the tools do that.
Leave questions about size and fit to the fitter.`;

export function createShopAgent(model: LanguageModel, records: Records) {
  const orders = startOrderService(records);
  return defineAgent({
    model,
    instructions,
    widgets: [productCarousel],
    tools: [
      // The page answers these three.
      cartRead,
      cartAdd,
      checkoutConfirm,

      implement(productsSearch, async ({ query }, { widgets, signal }) => {
        const products = search(query);
        const carousel = widgets.start(productCarousel, { products: [] });
        for (const product of products) {
          // Stands in for a slow search, so that the products can be seen to arrive.
          await sleep(180, undefined, { signal });
          carousel.append("products", [product]);
        }
        await carousel.complete();
        return { products };
      }),

      // Listing has no side effects, so it just runs. Cancelling asks for approval.
      ...serviceTools(OrderService, {
        transport: orders.transport,
        headers: ({ user }) => ({ authorization: orders.tokenFor(user.userId) }),
        methods: {
          listOrders: { name: "orders.list", title: "Look up orders" },
          cancelOrder: {
            name: "order.cancel",
            title: "Cancel order",
            summary: ({ orderId }) => `Cancel order ${orderId}`,
          },
        },
      }),

      // It runs in the background, so the chat goes on, and its result wakes the model.
      implement(ordersExport, async (_, { user, progress, signal }) => {
        for (let month = 1; month <= 12; month++) {
          // Stands in for a slow query.
          await sleep(500, undefined, { signal });
          progress({ share: month / 12, text: `${month} of 12 months` });
        }
        const rows = orders
          .ordersOf(user.userId)
          .map(({ orderId, product, cancelled }) => [orderId, product, cancelled ? "cancelled" : "packing"]);
        return { url: createDownloads(records).save("orders.csv", [["Order", "Product", "Status"], ...rows]) };
      }),

      ...reminderTools(),
      agentTool("fitter", { title: "Ask the fitter", description: "Ask a specialist how a boot fits. Name the boot." }),
      handoffTool({ waitMs: 120_000 }),
    ],
  });
}
