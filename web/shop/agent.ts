import { setTimeout as sleep } from "node:timers/promises";
import { defineAgent, implement, type LanguageModel, ToolError } from "sidecall/server";
import { search } from "./catalog.js";
import {
  cartAdd,
  cartRead,
  checkoutConfirm,
  orderCancel,
  ordersList,
  productCarousel,
  productsSearch,
} from "./contract.js";
import { createOrders } from "./orders.js";

const instructions = `You are the assistant of Welt, a boot shop. Act by calling tools, then answer in one or two sentences.
A search shows its products to the shopper, so do not list them again.
When the shopper chooses addToCart on a product, add that sku to the cart.
To cancel an order, look up its id first. Never ask for approval in words: the tools do that.`;

export function createShopAgent(model: LanguageModel) {
  const ordersOf = createOrders();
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
        for (const { sku, name, price } of products) {
          // Stands in for a slow search, so that the products can be seen to arrive.
          await sleep(180, undefined, { signal });
          carousel.append("products", [{ sku, name, price }]);
        }
        await carousel.complete();
        return products;
      }),

      implement(ordersList, (_, { user }) => ordersOf(user.userId)),

      implement(orderCancel, ({ orderId }, { user }) => {
        const orders = ordersOf(user.userId);
        const order = orders.find((each) => each.orderId === orderId);
        if (!order)
          throw new ToolError(`No such order. The shopper has: ${orders.map((each) => each.orderId).join(", ")}.`);
        if (order.status === "cancelled") throw new ToolError(`Order ${orderId} is already cancelled.`);
        order.status = "cancelled";
        return order;
      }),
    ],
  });
}
