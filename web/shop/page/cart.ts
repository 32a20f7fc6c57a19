import { useSyncExternalStore } from "react";
import { stored } from "../../demo/stored.js";
import { catalog, type Product, productOf } from "../catalog.js";

export interface CartLine extends Product {
  quantity: number;
}

const quantities = stored<Record<string, number>>("welt:cart", {});
const approvals = stored("welt:approvals", 0);

export function useCart(): CartLine[] {
  const bySku = useSyncExternalStore(quantities.subscribe, quantities.get);
  return catalog.map((product) => ({ ...product, quantity: bySku[product.sku] ?? 0 })).filter((line) => line.quantity);
}

/** Gives the number of items now in the cart. */
export function addToCart(sku: string, quantity: number): number {
  if (!productOf(sku))
    throw new Error(`There is no "${sku}". The SKUs are ${catalog.map((each) => each.sku).join(", ")}.`);
  quantities.set({ ...quantities.get(), [sku]: (quantities.get()[sku] ?? 0) + quantity });
  return Object.values(quantities.get()).reduce((sum, each) => sum + each);
}

export function emptyCart(): void {
  quantities.set({});
}

export function useApprovalCount(): number {
  return useSyncExternalStore(approvals.subscribe, approvals.get);
}

export function countApproval(): void {
  approvals.set(approvals.get() + 1);
}
