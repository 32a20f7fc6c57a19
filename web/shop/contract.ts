// What the server and the page agree on. Both import this file, and take their types from it.
import { defineTool, defineWidgetSchema } from "sidecall";
import * as z from "zod";
import { catalog } from "./catalog.js";

export const cartRead = defineTool({
  name: "cart.read",
  title: "Read cart",
  description: "List what is in the shopper's cart.",
  effect: "read-only",
});

export const cartAdd = defineTool({
  name: "cart.add",
  title: "Add to cart",
  description: "Add a product to the shopper's cart.",
  input: z.object({
    sku: z.string().describe(`One of: ${catalog.map(({ sku }) => sku).join(", ")}`),
    quantity: z.number().int().min(1).max(99).default(1),
  }),
  approval: false,
});

export const checkoutConfirm = defineTool({
  name: "checkout.confirm",
  title: "Checkout",
  description: "Ask the shopper to approve checking out with their cart.",
  mode: "human",
});

export const productsSearch = defineTool({
  name: "products.search",
  title: "Search boots",
  description: "Find boots and show them to the shopper.",
  mode: "backend",
  input: z.object({ query: z.string().default("").describe("A word such as rain or hiking. Empty for all boots.") }),
  effect: "read-only",
});

export const ordersList = defineTool({
  name: "orders.list",
  title: "Look up orders",
  description: "List the shopper's orders, with their ids.",
  mode: "backend",
  effect: "read-only",
});

// A tool that changes something asks for approval, unless it says otherwise.
export const orderCancel = defineTool({
  name: "order.cancel",
  title: "Cancel order",
  description: "Cancel one of the shopper's orders.",
  mode: "backend",
  input: z.object({ orderId: z.string().describe("An id from the list of orders") }),
});

export const productCarousel = defineWidgetSchema({
  name: "ProductCarousel",
  description: "A row of products to browse.",
  props: z.object({
    products: z.array(z.object({ sku: z.string(), name: z.string(), price: z.number() })),
  }),
  actions: { addToCart: z.object({ sku: z.string() }) },
  // Only the search fills it, so the model cannot make up a product or a price.
  backendOnly: true,
});
