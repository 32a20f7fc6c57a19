// The order service. It runs in this process, but is reached as any Connect or gRPC service would be.
import { createHmac, randomBytes } from "node:crypto";
import { Code, ConnectError, createRouterTransport, type HandlerContext } from "@connectrpc/connect";
import { OrderService } from "./generated/welt/v1/orders_pb.js";

export const sampleOrder = { orderId: "W-1042", product: "Dune Chukka", cancelled: false };

export function startOrderService() {
  const secret = randomBytes(32);
  const tokenFor = (userId: string): string => `${userId}.${createHmac("sha256", secret).update(userId).digest("hex")}`;
  const byUser = new Map<string, (typeof sampleOrder)[]>();

  /** Kept in memory. Everyone starts with one, so that there is something to cancel. */
  function ordersOf({ requestHeader }: HandlerContext): (typeof sampleOrder)[] {
    const token = requestHeader.get("authorization") ?? "";
    const [userId = ""] = token.split(".");
    if (token !== tokenFor(userId)) throw new ConnectError("Sign in first.", Code.Unauthenticated);
    const orders = byUser.get(userId) ?? [{ ...sampleOrder }];
    byUser.set(userId, orders);
    return orders;
  }

  const transport = createRouterTransport((router) =>
    router.service(OrderService, {
      listOrders: (_, context) => ({ orders: ordersOf(context) }),
      cancelOrder({ orderId }, context) {
        const order = ordersOf(context).find((each) => each.orderId === orderId);
        if (!order) throw new ConnectError("The shopper has no such order.", Code.NotFound);
        if (order.cancelled) throw new ConnectError(`Order ${orderId} is already cancelled.`, Code.FailedPrecondition);
        order.cancelled = true;
        return { order };
      },
    }),
  );
  return { transport, tokenFor };
}
