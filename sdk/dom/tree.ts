// The page as it is drawn, which goes through shadow roots and slots.

/** The element and all that it is drawn inside, innermost first. */
export function ancestorsOf(element: Element | null | undefined): Element[] {
  const ancestors: Element[] = [];
  for (let each = element; each; ) {
    ancestors.push(each);
    each = each.assignedSlot ?? each.parentElement ?? (each.parentNode as ShadowRoot | null)?.host;
  }
  return ancestors;
}

export function isWithin(element: Element | null | undefined, container: Element): boolean {
  return ancestorsOf(element).includes(container);
}

export function isShown(element: Element): boolean {
  return element.getClientRects().length > 0 && getComputedStyle(element).visibility === "visible";
}

/** The element that has the focus, if any has. */
export function focusedIn(document: Document): HTMLElement | undefined {
  let focused = document.activeElement;
  while (focused?.shadowRoot?.activeElement) focused = focused.shadowRoot.activeElement;
  return focused && focused !== document.body ? (focused as HTMLElement) : undefined;
}

/** What Tab stops at inside `container`, in order. A slot stands for what it shows. */
export function tabStopsIn(container: Element): HTMLElement[] {
  const controls = "a[href], button, input, select, textarea, summary, [tabindex], slot";
  return [...container.querySelectorAll<HTMLElement>(controls)].flatMap((control) => {
    if (control.localName === "slot") return (control as HTMLSlotElement).assignedElements().flatMap(tabStopsIn);
    return control.tabIndex >= 0 && !control.matches(":disabled") && isShown(control) ? control : [];
  });
}
