import { create } from "@bufbuild/protobuf";
import { expect, test } from "vitest";
import { ItemSchema } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { filesIn } from "./prompt-files.js";

const sent = (id, megabytes) => ({
  item: create(ItemSchema, {
    content: { case: "message", value: { attachments: [{ id, size: megabytes * 2 ** 20 }] } },
  }),
});

test("a refused file takes no room from one that the model can read, and is kept for a fallback if it fits", () => {
  const idsIn = (history, refused) => filesIn(history, refused).map(({ id }) => id);
  expect(idsIn([sent("older", 6), sent("newer", 10)], [])).toEqual(["newer"]);
  expect(idsIn([sent("older", 6), sent("newer", 10)], ["newer"])).toEqual(["older"]);
  expect(idsIn([sent("older", 5), sent("newer", 10)], ["newer"])).toEqual(["older", "newer"]);
});
