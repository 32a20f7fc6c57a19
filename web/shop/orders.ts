// The order service. It runs in this process, but is reached as any Connect or gRPC service would be.
import { createHmac, randomBytes } from "node:crypto";
import { Code, ConnectError, createRouterTransport, type HandlerContext } from "@connectrpc/connect";
import type { Records } from "../demo/records.js";
import { OrderService } from "./generated/welt/v1/orders_pb.js";

export const sampleOrder = { orderId: "W-1042", product: "Dune Chukka", cancelled: false };

export function startOrderService(records: Records) {
  const secret = randomBytes(32);
  const tokenFor = (userId: string): string =>
    `${encodeURIComponent(userId)}.${createHmac("sha256", secret).update(userId).digest("hex")}`;
  const byUser = records<(typeof sampleOrder)[]>("orders");
  /** Everyone starts with one, so that there is something to cancel. */
  const ordersOf = (userId: string) => byUser.get(userId) ?? [{ ...sampleOrder }];

  function userOf({ requestHeader }: HandlerContext): string {
    const token = requestHeader.get("authorization") ?? "";
    const userId = decodeURIComponent(token.slice(0, token.lastIndexOf(".")));
    if (token !== tokenFor(userId)) throw new ConnectError("Sign in first.", Code.Unauthenticated);
    return userId;
  }

  const transport = createRouterTransport((router) =>
    router.service(OrderService, {
      listOrders: (_, context) => ({ orders: ordersOf(userOf(context)) }),
      cancelOrder({ orderId }, context) {
        const userId = userOf(context);
        const orders = ordersOf(userId);
        const order = orders.find((each) => each.orderId === orderId);
        if (!order) throw new ConnectError("The shopper has no such order.", Code.NotFound);
        if (order.cancelled) throw new ConnectError(`Order ${orderId} is already cancelled.`, Code.FailedPrecondition);
        order.cancelled = true;
        byUser.set(userId, orders);
        return { order };
      },
    }),
  );
  return { transport, tokenFor, ordersOf };
}
