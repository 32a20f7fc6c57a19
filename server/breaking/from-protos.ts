import { createFileRegistry, fromBinary } from "@bufbuild/protobuf";
import { FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import { annotatedIn, stateFromMessage, toolFromMethod, widgetFromMessage } from "../../sdk/protobuf/contracts.js";
import { type Entry, entryOf } from "./snapshot.js";

/** The annotated contracts in a binary buf image. */
export function entriesInImage(bytes: Uint8Array): Entry[] {
  const set = fromBinary(FileDescriptorSetSchema, bytes);
  if (set.file.length === 0) throw new Error("it is empty");
  return [...createFileRegistry(set).files]
    .map(annotatedIn)
    .flatMap(({ methods, widgets, states }) => [
      ...methods.map((each) =>
        entryOf("tools", toolFromMethod(each), { source: `${each.parent.typeName}.${each.name}` }),
      ),
      ...widgets.map((each) => entryOf("widgets", widgetFromMessage(each), { source: each.typeName })),
      ...states.map((each) => entryOf("state", stateFromMessage(each), { source: each.typeName })),
    ]);
}
