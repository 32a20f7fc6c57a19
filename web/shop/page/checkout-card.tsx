import type { HumanToolProps } from "sidecall/react";
import { type CartLine, countApproval, emptyCart } from "./cart.js";

export function CheckoutCard({ cart, respond, reject }: HumanToolProps & { cart: CartLine[] }) {
  const total = cart.reduce((sum, line) => sum + line.price * line.quantity, 0);

  async function approve(): Promise<void> {
    // False after a second click, or if another tab answered first.
    if (!(await respond({ approved: true, total }))) return;
    countApproval();
    emptyCart();
  }

  return (
    <section className="checkout" aria-label="Checkout">
      <h3>Ready to check out?</h3>
      {cart.map(({ sku, name, price, quantity }) => (
        <p key={sku}>
          {quantity} × {name} <span>${price * quantity}</span>
        </p>
      ))}
      {cart.length === 0 && <p>Your cart is empty.</p>}
      <p className="total">
        Total <span>${total}</span>
      </p>
      <footer>
        <button type="button" onClick={() => reject()}>
          Deny
        </button>
        <button type="button" className="primary" disabled={cart.length === 0} onClick={approve}>
          Approve
        </button>
      </footer>
    </section>
  );
}
