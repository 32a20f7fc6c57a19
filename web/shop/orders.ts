export interface Order {
  orderId: string;
  product: string;
  status: "packing" | "cancelled";
}

export const sampleOrder: Order = { orderId: "W-1042", product: "Dune Chukka", status: "packing" };

/** Each shopper's orders, kept in memory. Everyone starts with one, so that there is something to cancel. */
export function createOrders(): (userId: string) => Order[] {
  const byUser = new Map<string, Order[]>();
  return (userId) => {
    const orders = byUser.get(userId) ?? [{ ...sampleOrder }];
    byUser.set(userId, orders);
    return orders;
  };
}
