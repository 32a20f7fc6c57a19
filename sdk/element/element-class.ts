import { adoptCss } from "../dom/styles.js";

/** Each attribute, and its name on the script tag. `title` would be a tooltip over the whole chat. */
const datasetNames = {
  layout: "layout",
  "make-room": "makeRoom",
  heading: "title",
  greeting: "greeting",
  suggestions: "suggestions",
  placeholder: "placeholder",
  locale: "locale",
  strings: "strings",
  attachments: "attachments",
  handoff: "handoff",
  "image-origins": "imageOrigins",
};

/** A floating chat takes no room, and one in the page fills its parent. Any rule of the app's overrides this. */
const cssOf = (tag: string): string => `
:where(${tag}) { display: contents }
:where(${tag}:is([layout=inline], [layout=page])) { display: block; height: 100% }
`;

/** Calls `show` with the element that is to show the chat, if any, and with its attributes. */
export function elementClassOf(
  show: (element: Element | null, dataset: DOMStringMap) => void,
): CustomElementConstructor {
  /** During a transition between routes there may be two. The later has the chat. */
  const connected = new Set<Element>();
  let isDue = false;

  /** A framework sets several attributes at once, and moves an element by removing it first. */
  function showSoon(): void {
    if (isDue) return;
    isDue = true;
    queueMicrotask(() => {
      isDue = false;
      const element = [...connected].at(-1) ?? null;
      const entries = Object.entries(datasetNames).map(([name, key]) => [
        key,
        element?.getAttribute(name) ?? undefined,
      ]);
      show(element, Object.fromEntries(entries));
    });
  }

  return class extends HTMLElement {
    static observedAttributes = Object.keys(datasetNames);

    connectedCallback(): void {
      adoptCss(this, cssOf(this.localName));
      connected.add(this);
      showSoon();
    }

    disconnectedCallback(): void {
      connected.delete(this);
      showSoon();
    }

    attributeChangedCallback(): void {
      showSoon();
    }

    /** Frameworks give an object to a property. */
    set strings(value: object | string | null | undefined) {
      if (!value) this.removeAttribute("strings");
      else this.setAttribute("strings", typeof value === "string" ? value : JSON.stringify(value));
    }
  };
}
