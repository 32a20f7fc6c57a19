// A browser translates a page by putting <font> elements in the place of its text nodes. React still holds the old
// nodes: it would write to them unseen, and throw when it removes one. So each goes back beside its translation,
// emptied. When React next changes that element, the translation is taken out, and the browser makes a new one.

interface Translation {
  /** The element's children as they were drawn. */
  children: ChildNode[];
  /** The words of each text node that is now empty. */
  words: Map<Text, string>;
  /** What the translator added. */
  added: ChildNode[];
}

const translations = new WeakMap<Node, Translation>();
let observer: MutationObserver | undefined;

/** Lets what is inside `element` be translated while it is still being drawn. */
export function allowTranslation(element: Element | null): void {
  if (!element) return;
  observer ??= new MutationObserver(onMutations);
  observer.observe(element, { subtree: true, childList: true, characterData: true });
}

function onMutations(records: MutationRecord[]): void {
  const byParent = new Map<Node | null, MutationRecord[]>();
  for (const record of records) {
    const parent = record.type === "childList" ? record.target : record.target.parentNode;
    if (!byParent.get(parent)?.push(record)) byParent.set(parent, [record]);
  }
  for (const [parent, changes] of byParent) {
    if (!parent || isFont(parent)) continue;
    const added = changes.flatMap(({ addedNodes }) => [...addedNodes] as ChildNode[]);
    const known = translations.get(parent);
    // Only the translator removes its own elements alone: for another language, or for the original.
    const isRetranslated = known && changes.some(({ removedNodes }) => [...removedNodes].some(isFont));
    if (added.some(isFont) || (isRetranslated && isUntouched(parent, known))) keep(parent, changes, added);
    else if (known) undo(parent, known, changes);
  }
  // These are the changes that were just made here.
  observer?.takeRecords();
}

function keep(parent: Node, changes: MutationRecord[], added: ChildNode[]): void {
  const translation: Translation = translations.get(parent) ?? {
    children: childrenBefore(parent, changes),
    words: new Map(),
    added: [],
  };
  const { children, words } = translation;
  translations.set(parent, translation);
  translation.added.push(...added.filter((node) => !children.includes(node)));
  for (const [index, node] of children.entries()) {
    if (node.nodeType !== Node.TEXT_NODE) continue;
    const text = node as Text;
    if (text.parentNode === parent) {
      // The translator has put it back itself.
      if (added.includes(text) && words.has(text)) text.data = words.get(text) as string;
      continue;
    }
    // A translator may have wrapped the node itself.
    text.replaceWith(text.data);
    if (text.data) words.set(text, text.data);
    text.data = "";
    const previous = children[index - 1];
    parent.insertBefore(text, previous?.parentNode === parent ? previous.nextSibling : parent.firstChild);
  }
}

function undo(parent: Node, { children, words, added }: Translation, changes: MutationRecord[]): void {
  translations.delete(parent);
  for (const node of added) node.remove();
  for (const [text, data] of words) if (!changes.some(({ target }) => target === text)) text.data = data;
  // Another language may have its words in another order.
  const kept = children.filter((node) => node.parentNode === parent);
  for (const [index, node] of kept.entries()) {
    const previous = kept[index - 1];
    if (previous && previous.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_PRECEDING) previous.after(node);
  }
}

function childrenBefore(parent: Node, changes: MutationRecord[]): ChildNode[] {
  let children: Node[] = [...parent.childNodes];
  for (const { addedNodes, removedNodes, previousSibling } of changes.toReversed()) {
    children = children.filter((node) => ![...addedNodes].includes(node));
    children.splice(children.indexOf(previousSibling as Node) + 1, 0, ...removedNodes);
  }
  return children as ChildNode[];
}

function isUntouched(parent: Node, { children }: Translation): boolean {
  return children.every((node) => node.parentNode === parent);
}

function isFont(node: Node): boolean {
  return node.nodeName === "FONT";
}
