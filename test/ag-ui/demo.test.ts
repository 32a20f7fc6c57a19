import { createSidecall } from "sidecall/server";
import { expect, onTestFinished, test, vi } from "vitest";
import { createDemo } from "../../web/shop/demo.js";
import { listen } from "../session/app.js";
import { failOnComplaints, frontEnd } from "./front-end.js";

// The page is built, and this needs only the agent.
vi.mock("sirv", () => ({ default: () => {} }));

test("the demo shop speaks AG-UI", async () => {
  failOnComplaints();
  const sidecall = createSidecall({ ...createDemo().options, database: ":memory:" });
  onTestFinished(() => sidecall.close());
  const { url } = await listen(sidecall.node);
  const front = frontEnd({ url: `${url}/ag-ui/shop`, tools: [{ name: "cart.add", description: "" }] });
  await front.say("show me boots");
  expect(front.lines()).toContainEqual(expect.stringMatching(/^ProductCarousel: .*Ridge Hiker/));
  await front.say("add boots to cart");
  await front.answer('{"cartCount":1}');
  expect(front.lines().at(-1)).toBe("assistant: I added the **Ridge Hiker** to your cart.");
  await front.say("cancel my order");
  await front.resume({ approved: true });
  expect(front.lines().at(-1)).toBe("assistant: Order W-1042 is cancelled.");
});
