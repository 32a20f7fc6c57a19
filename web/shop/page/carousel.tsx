import type { WidgetProps } from "sidecall/react";
import type { productCarousel } from "../generated/welt/v1/assistant_sidecall_page.js";
import { Boot } from "./boot.js";

/** Drawn again as each product arrives. Until the status is "complete", any of the props may be missing. */
export function Carousel({ status, props, sendAction }: WidgetProps<typeof productCarousel>) {
  return (
    <ul className="carousel" aria-label="Products">
      {props.products?.map(
        ({ sku, name, price }) =>
          sku && (
            <li key={sku} className="product">
              <Boot sku={sku} />
              <h3>{name}</h3>
              <p>${price}</p>
              <button
                type="button"
                aria-label={`Add ${name} to cart`}
                disabled={status !== "complete"}
                onClick={() => sendAction("addToCart", { sku })}
              >
                Add
              </button>
            </li>
          ),
      )}
      {status === "streaming" && <li className="coming" aria-hidden="true" />}
    </ul>
  );
}
