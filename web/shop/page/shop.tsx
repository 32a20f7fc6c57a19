import { useState } from "react";
import { useChatOverlay, useFrontendTool, useHumanTool, usePageContext } from "sidecall/react";
import { catalog } from "../catalog.js";
import { cartAdd, cartRead, checkoutConfirm } from "../generated/welt/v1/assistant_sidecall_page.js";
import { phrases } from "../phrases.js";
import { Boot } from "./boot.js";
import { addToCart, emptyCart, useApprovalCount, useCart } from "./cart.js";
import { CheckoutCard } from "./checkout-card.js";

export function Shop() {
  const overlay = useChatOverlay();
  const cart = useCart();
  const approvalCount = useApprovalCount();
  const itemCount = cart.reduce((sum, line) => sum + line.quantity, 0);

  // The assistant knows which pair the shopper last pointed at.
  const [product, setProduct] = useState<(typeof catalog)[number]>();
  usePageContext("product", product);

  // The assistant can use these for as long as this component is on the page.
  useFrontendTool(cartRead, () => cart.map(({ sku, name, price, quantity }) => ({ sku, name, price, quantity })));
  useFrontendTool(cartAdd, ({ sku, quantity = 1 }) => ({ added: sku, itemsInCart: addToCart(sku, quantity) }), {
    scope: "app", // The cart is the same at every URL.
  });
  useHumanTool(
    checkoutConfirm,
    (call) => (call.status === "requested" ? <CheckoutCard cart={cart} {...call} /> : null),
    {
      available: itemCount > 0,
      unavailableReason: "The cart is empty.",
    },
  );

  function say(text: string): void {
    overlay.open();
    // A message that fails shows in the chat, with a button to try again.
    overlay.send(text).catch(() => {});
  }

  return (
    <div className="shop">
      <header>
        <span className="brand">Welt</span>
        <output aria-label="Approvals">{count(approvalCount, "approval")}</output>
        <output aria-label="Cart" className="cart">
          {count(itemCount, "item")}
        </output>
        {itemCount > 0 && (
          <button type="button" className="link" onClick={emptyCart}>
            Empty
          </button>
        )}
      </header>
      <main>
        <h1>Boots for the long way round.</h1>
        <p className="lead">
          This shop is a demo of Sidecall, in React. There is also <a href="plain.html">a page in plain HTML</a>. Ask
          its assistant:
        </p>
        <div className="phrases">
          {phrases.map((phrase) => (
            <button key={phrase} type="button" onClick={() => say(phrase)}>
              {phrase}
            </button>
          ))}
        </div>
        <ul className="products">
          {catalog.map(({ sku, name, blurb, price }, index) => (
            <li
              key={sku}
              className="product"
              onPointerEnter={() => setProduct(catalog[index])}
              onFocus={() => setProduct(catalog[index])}
            >
              <Boot sku={sku} />
              <h2>{name}</h2>
              <p>{blurb}</p>
              <button type="button" aria-label={`Add · $${price}, ${name}`} onClick={() => addToCart(sku, 1)}>
                Add · ${price}
              </button>
            </li>
          ))}
        </ul>
      </main>
    </div>
  );
}

function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}
