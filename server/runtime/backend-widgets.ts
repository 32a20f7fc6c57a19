import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { ItemState } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { type WidgetPatch, WidgetPatchSchema } from "../../gen/ts/sidecall/v1/widget_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import { isJsonObject, type JsonObject } from "../../sdk/contract/schema.js";
import type { WidgetSchema } from "../../sdk/contract/widget.js";
import { applyPatches } from "../../sdk/timeline/patches.js";
import type { BackendWidgets, WidgetHandle } from "../agents/agent.js";
import { declaredPart } from "../agents/json-schema.js";
import { offerWidget } from "../agents/offer.js";
import { validate } from "../agents/validate.js";
import { endWidget, type Verdict } from "../engine/step.js";
import { parseJson, stringifyData, stringifyJson } from "../json.js";
import { InvalidValue } from "../refusal.js";
import type { Job } from "./job.js";
import { resultOf } from "./output.js";

type PatchInit = MessageInitShape<typeof WidgetPatchSchema>["change"];

/** The backend call whose widgets they are. */
interface Owner {
  itemId: number;
  /** Whether the tool has returned. If so, logs that this use of its context did nothing. */
  isLate(use: string): boolean;
  /** Logs that a use did nothing, since it came after something else. */
  ignore(use: string, after: string): void;
}

type Handle = WidgetHandle<Record<string, unknown[]>>;

/** For a widget that was started too late, which has been logged. */
const deadHandle: Handle = { merge() {}, append() {}, async complete() {}, remove() {} };

/** The `ctx.widgets` of one backend call. `completeAll` ends those that the tool left open. */
export function createBackendWidgets({ agent, context, output, report }: Job, owner: Owner) {
  const unfinished = new Set<() => Promise<void>>();

  /** With `isQuiet`, the page sees none of the props until they are validated. */
  function start(schema: WidgetSchema, first: unknown, isQuiet: boolean): Handle {
    if (owner.isLate(isQuiet ? "widgets.show" : "widgets.start")) return deadHandle;
    const { name } = schema;
    if (!agent?.widgets?.some((widget) => widget.name === name)) {
      throw new Error(`Widget "${name}" is not in the agent's \`widgets\``);
    }
    const what = `The props of ${name}`;
    const { portable } = offerWidget(schema);
    /** As the tool gave them, for validation. The page gets only their declared part. */
    const patches: WidgetPatch[] = [];
    let length = 0;
    let completion: Promise<void> | undefined;
    let isRemoved = false;

    /** Notes a change to the props, and gives the part of it that the page may see. */
    function take(props: unknown, patchOf: (props: JsonObject) => PatchInit): JsonObject {
      const json = stringifyData(what, props, limits.outputBytes);
      length += json.length;
      if (length > limits.outputBytes) throw new InvalidValue(`${what} are over the limit of ${limits.outputBytes}`);
      const plain = parseJson(what, json);
      if (!isJsonObject(plain)) throw new InvalidValue(`${what} must be an object`);
      patches.push(create(WidgetPatchSchema, { change: patchOf(plain) }));
      return declaredPart(portable, plain) as JsonObject;
    }

    function patch(method: string, props: unknown, patchOf: (props: JsonObject) => PatchInit): void {
      const use = `${method} on the widget ${name}`;
      if (owner.isLate(use)) return;
      if (completion || isRemoved) {
        owner.ignore(use, "the widget had ended");
        return;
      }
      const patch = { change: patchOf(take(props, patchOf)) };
      output.write((change) => change.emit({ case: "patch", value: patch }, resultOf(added)));
    }

    async function end(): Promise<void> {
      const write = (verdict: Verdict): void => {
        if (!isRemoved) output.write((change) => endWidget(change, resultOf(added), verdict));
      };
      try {
        const json = JSON.stringify(applyPatches({}, patches));
        write({ json: stringifyJson(await validate(what, schema.props, json, context.user)) });
      } catch (error) {
        write({ error: "Its props were invalid." });
        throw error;
      }
    }

    function complete(): Promise<void> {
      if (!completion) {
        completion = end();
        // Handled here too, so that a tool that does not await it cannot bring the process down.
        completion.catch((error) => report(`The widget ${name} failed`, error));
      }
      return completion;
    }

    const shown = take(first, merging);
    const value = { name, propsJson: JSON.stringify(isQuiet ? {} : shown) };
    const added = output.write((change) => {
      const itemId = change.add({ state: ItemState.STREAMING, content: { case: "widget", value } }).id;
      change.setDetails(itemId, { ownerItemId: owner.itemId });
      return itemId;
    });
    unfinished.add(complete);
    return {
      merge: (props) => patch("merge", props, merging),
      append: (field, values) =>
        patch("append", { [field]: [...values] }, (props) => ({
          case: "append",
          value: { field, valuesJson: JSON.stringify(props[field] ?? []) },
        })),
      complete: () => (!completion && owner.isLate(`complete on the widget ${name}`) ? Promise.resolve() : complete()),
      remove() {
        if (owner.isLate(`remove on the widget ${name}`)) return;
        if (!isRemoved) output.write((change) => change.remove([{ id: resultOf(added) }]));
        isRemoved = true;
        unfinished.delete(complete);
      },
    };
  }

  const widgets = {
    start: (schema: WidgetSchema, props: unknown = {}) => start(schema, props, false),
    show: (schema: WidgetSchema, props: unknown) => start(schema, props, true).complete(),
  } as BackendWidgets;
  // The tool has done its work, so a widget's fault is the widget's alone.
  return { widgets, completeAll: () => Promise.allSettled([...unfinished].map((complete) => complete())) };
}

function merging(props: JsonObject): PatchInit {
  return { case: "mergeJson", value: JSON.stringify(props) };
}
