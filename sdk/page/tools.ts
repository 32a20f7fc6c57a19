// The five tools, for one document. They know nothing of the chat.
import { focusedIn } from "../dom/tree.js";
import { checkUsable, click, fill, ownUrl, pressEnter } from "./actions.js";
import { perform } from "./aftermath.js";
import { modalIn, trackPopups } from "./area.js";
import { submitterOf } from "./controls.js";
import { highlight, isUnderChat } from "./highlight.js";
import { outlineOf, type ReadInput, watchChanges } from "./outline.js";
import { isPrivate } from "./privacy.js";
import { createReferences } from "./references.js";
import { controlsIn, type Line, type PlacedControl, scanPage } from "./scan.js";
import type { PageControlOptions } from "./types.js";

interface Target {
  ref: string;
}

interface FillInput extends Target {
  value: string;
  submit?: boolean;
}

interface PageResult {
  path?: string;
  /** The name of what was acted on, which a card shows after a reload too. */
  untrustedName?: string;
  untrustedText?: string;
  note?: string;
}

const pointMs = 8_000;
const touchMs = 800;
const preventions = {
  submit: "The page tried to submit a form, which was prevented. Call again with submit: true, to ask the user.",
  leave: "The page tried to go to another site, which was prevented. Only the user can go there.",
};

/** `options` are read at each call. */
export function createPageTools(options: PageControlOptions, closeChat: () => void) {
  const references = createReferences();
  const popups = trackPopups();
  let stopPointing = (): void => {};
  const scan = (): Line[] => scanPage({ within: options.within, popups: popups.opened() });

  /** Only what a new outline would list under the same reference can be touched. */
  function find(ref: string, lines: Line[]): PlacedControl | undefined {
    const element = references.get(ref)?.element.deref();
    const control = controlsIn(lines).find((each) => each.element === element);
    return control && references.of(control).ref === ref ? control : undefined;
  }

  function resolve(ref: string, lines: Line[]): PlacedControl {
    const control = find(ref, lines);
    if (control) return control;
    throw new Error(
      `The reference ${ref} is stale: its element has changed, is gone or is behind a dialog. Nothing was done. Read the page again.`,
    );
  }

  async function change(before: Line[], element: Element, maySubmit: boolean, act: () => unknown): Promise<PageResult> {
    const changesIn = watchChanges(before, references);
    const [from, focused] = [pathNow(), focusedIn(document)];
    popups.expect();
    const { isUnloading, prevented } = await perform(element, maySubmit, act);
    // Otherwise the rest of the person's next message would be typed into the page.
    if (focused?.matches("textarea, input") && isPrivate(focused)) focused.focus({ preventScroll: true });
    // The client holds this result until the new page is drawn, which it may not be yet.
    if (isUnloading || pathNow() !== from) return { note: "That led to another page. Read it next." };
    return { untrustedText: changesIn(scan()), note: prevented && preventions[prevented] };
  }

  async function touch(
    ref: string,
    maySubmit: boolean,
    act: (control: PlacedControl, lines: Line[]) => void | Promise<void>,
  ): Promise<PageResult> {
    const lines = scan();
    const control = resolve(ref, lines);
    checkUsable(control);
    const untrustedName = references.get(ref)?.name;
    stopPointing();
    stopPointing = highlight(control.element, touchMs);
    return { untrustedName, ...(await change(lines, control.element, maySubmit, () => act(control, lines))) };
  }

  return {
    references,
    /** Highlights what an approval is for, unless that has changed. Gives the function that stops. */
    show(ref: string): () => void {
      const control = find(ref, scan());
      // A second ring would leave it unclear which is meant.
      stopPointing();
      return control ? highlight(control.element) : () => {};
    },
    read(input: ReadInput): PageResult {
      const lines = scan();
      const { text, next } = outlineOf(lines, references, input);
      const isBlocked = lines.length === 0 && modalIn(document);
      const note = next ? `There is more. Read on with from: ${next}, or use find.` : undefined;
      return {
        path: pathNow(),
        untrustedText: text,
        note: isBlocked ? "A dialog that only the user can use is open." : note,
      };
    },
    point({ ref }: Target): PageResult {
      const { element } = resolve(ref, scan());
      stopPointing();
      stopPointing = highlight(element, pointMs);
      if (isUnderChat(element)) closeChat();
      return { untrustedName: references.get(ref)?.name };
    },
    /** `maySubmit` says that a person has approved this very call. */
    click: ({ ref }: Target, maySubmit: boolean): Promise<PageResult> =>
      touch(ref, maySubmit, (control, lines) => {
        if (!maySubmit && submitterOf(control)) {
          throw new Error("That submits a form, so nothing was done. Call again with submit: true, to ask the user.");
        }
        click(control, controlsIn(lines));
      }),
    fill: ({ ref, value, submit }: FillInput, maySubmit: boolean): Promise<PageResult> =>
      touch(ref, maySubmit, async (control) => {
        await fill(control, value);
        if (submit) pressEnter(control);
      }),
    async navigate({ url }: { url: string }): Promise<PageResult> {
      const { href, pathname, search, hash } = ownUrl(url);
      // A router would read a path that begins with two slashes as another site's.
      const path = pathname.replace(/^\/+/, "/") + search + hash;
      const go = (): unknown => (options.navigate ? options.navigate(path) : location.assign(href));
      return change(scan(), document.documentElement, false, go);
    },
  };
}

/** A query or a fragment may hold a secret. */
function pathNow(): string {
  return location.pathname + (/^#!?\/[^?]*/.exec(location.hash)?.[0] ?? "");
}
