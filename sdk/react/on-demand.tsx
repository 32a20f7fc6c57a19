import { type ComponentType, type ReactNode, useEffect, useState } from "react";
import { Button } from "./button.js";
import { useStrings } from "./provider.js";

// Most conversations use none of these, so a bundler that splits code leaves them out of the page's first download.
export const ThreadList = /* @__PURE__ */ onDemand(async () => (await import("./thread-list.js")).ThreadList);
export const TextEditor = /* @__PURE__ */ onDemand(async () => (await import("./text-editor.js")).TextEditor);
export const Uploads = /* @__PURE__ */ onDemand(async () => (await import("./uploads.js")).Uploads);
export const AttachmentList = /* @__PURE__ */ onDemand(
  async () => (await import("./attachment-list.js")).AttachmentList,
);
export const FormCard = /* @__PURE__ */ onDemand(async () => (await import("./form-card.js")).FormCard);

/** Loads a component when it is first shown. If that fails it says so, and offers to try again or to `onClose`. */
function onDemand<Props extends object>(load: () => Promise<ComponentType<Props>>): (props: Props) => ReactNode {
  let Loaded: ComponentType<Props> | undefined;
  // biome-ignore lint/correctness/noComponentHookFactories: it is called only at the top of this module
  return function OnDemand(props: Props & { onClose?(): void }) {
    const strings = useStrings();
    const [state, setState] = useState(Loaded ? "loaded" : "loading");
    useEffect(() => {
      if (state !== "loading") return;
      load().then(
        (component) => {
          Loaded = component;
          setState("loaded");
        },
        () => setState("failed"),
      );
    }, [state]);
    if (Loaded) return <Loaded {...props} />;
    return (
      state === "failed" && (
        <div className="sc-note sc-unloaded" role="alert">
          {strings.unloaded}
          <div className="sc-buttons">
            {props.onClose && <Button label={strings.dismiss} onClick={() => props.onClose?.()} />}
            <Button label={strings.retry} onClick={() => setState("loading")} />
          </div>
        </div>
      )
    );
  };
}
