import fc from "fast-check";
import { expect, test } from "vitest";
import { applyEdits } from "../timeline/edits.js";
import { movedPositions } from "./caret.js";
import { editsBetween } from "./edits-between.js";
import { merge } from "./merge.js";

const passage = "your parcel left on Monday, and should be with you soon.";

test.for([
  ["edits to different words", "see you Monday", "I see you Monday", "see you Friday", "I see you Friday"],
  ["typing at the place of an addition", "Hel", "Hello", "Hel Bye", "Hello Bye"],
  ["typing inside what the other removed", "a long tale", "a lonXg tale", "a tale", "a Xtale"],
  ["the same replacement", "on Monday we go", "on Friday we go!", "on Friday we go", "on Friday we go!"],
  ["two choices of one word", "open", "closed", "pending", "closed"],
  ["two choices of a phrase", "in progress", "on hold", "open", "on hold"],
  ["two rewrites of a word in a sentence", "on Friday.", "on Saturday.", "on Monday.", "on Saturday."],
  ["changes to different digits of an amount", "pay €40 now", "pay €45 now", "pay €50 now!", "pay €45 now!"],
  ["a digit added to an amount that we replaced", "pay €50 now", "pay €65 now", "pay €500 now", "pay €65 now"],
  ["a word shortened and replaced", "is reopened", "is closed", "is open", "is closed"],
  ["a change to a word in what we cleared", "See you Friday.", "", "See you Monday.", ""],
  ["a passage in place of a word that we removed", "Hi, TODO", "Hi, ", `Hi, ${passage}`, `Hi, ${passage}`],
  ["typing in a preview that is stopped", "a XYZ  b", "a XkYZ b", "a  b", "a k b"],
  ["characters of two halves", "a 😀 b", "a 😀 b!", "a 😁 b", "a 😁 b!"],
  ["numbers", 1, 2, 3, 2],
  ["additions to a list", ["a"], ["a", "b"], ["z", "a", "c"], ["z", "a", "b", "c"]],
  ["different cells of a row", [1, 2], [1, 9], [5, 2], [5, 9]],
  ["a removal from a list", ["a", "b"], ["a", "b", "c"], ["a"], ["a", "c"]],
  ["members of one element", [{ t: "x", ok: 0 }], [{ t: "xy", ok: 0 }], [{ t: "x", ok: 1 }], [{ t: "xy", ok: 1 }]],
  ["typing inside a removed member", { a: "a long tale" }, { a: "a lonXg tale" }, {}, { a: "X" }],
  ["a removed member", { a: 1, b: 1 }, { a: 2, b: 1 }, { a: 1 }, { a: 2 }],
])("merges %s", ([, base, ours, theirs, merged]) => {
  expect(merge<unknown>(base, ours, theirs)).toEqual(merged);
});

/** "milk+" is a row that is ticked. */
const rowsIn = (text: string) =>
  text.split(",").map((each) => ({ t: each.replace("+", ""), done: each.endsWith("+") }));

test.for([
  ["a row changed below one removed", "milk,six eggs,tea", "six eggs+,tea", "milk,eggs,tea", "eggs+,tea"],
  ["a row that we tick and they move", "eggs,milk,tea", "eggs+,milk,tea", "milk,eggs,tea", "milk,eggs+,tea"],
  ["a row that we move and they tick", "milk,eggs", "eggs,milk", "milk+,eggs", "eggs,milk+"],
  ["a row changed below one added", "milk,eggs", "bread,oat milk,eggs", "milk+,eggs", "bread,oat milk+,eggs"],
  ["a row that we remove and they tick", "milk,eggs", "eggs", "milk+,eggs", "eggs"],
  ["a row that we tick and they remove", "milk,eggs", "milk+,eggs", "eggs", "milk+,eggs"],
  ["rows that both have moved", "a,b,c", "c,a,b", "b,a,c,d", "c,d,a,b"],
])("merges %s", ([, base, ours, theirs, merged]) => {
  expect(merge(rowsIn(base), rowsIn(ours), rowsIn(theirs))).toEqual(rowsIn(merged));
});

test("however two sides add, remove and reorder, a list has no element twice and loses none that is new", () => {
  const base = ["ash", "birch", "cedar", "elm", "fir"];
  const side = (added: string[]) => fc.shuffledSubarray([...base, ...added]);
  const property = fc.property(side(["oak", "pine"]), side(["yew", "willow"]), (ours, theirs) => {
    const merged = merge(base, ours, theirs);
    expect(new Set(merged).size).toBe(merged.length);
    const kept = base.filter((each) => ours.includes(each) && theirs.includes(each));
    const [ourNew, theirNew] = [ours, theirs].map((list) => list.filter((each) => !base.includes(each)));
    // Where both have put something in one element's place, ours stands.
    expect(merged).toEqual(expect.arrayContaining([...kept, ...(ourNew.length > 0 ? ourNew : theirNew)]));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("the edits between two values turn one into the other, and split no character", () => {
  const piece = fc.constantFrom("the ", "cat ", "😀", "😁", "\n", "aaaa", "日本");
  const text = fc.array(piece, { minLength: 40, maxLength: 80 });
  const changed = fc.tuple(text, fc.array(fc.tuple(fc.nat(80), fc.nat(2), piece), { maxLength: 4 }));
  const property = fc.property(changed, fc.jsonValue(), fc.jsonValue(), ([pieces, splices], one, other) => {
    const after = splices.reduce((all, [at, count, added]) => all.toSpliced(at, count, added), pieces);
    const [from, to] = JSON.parse(
      JSON.stringify([
        { "a/~": pieces.join(""), x: one },
        { "a/~": after.join(""), x: other },
      ]),
    );
    const edits = editsBetween(from, to);
    expect(applyEdits(from, edits)).toEqual(to);
    expect(JSON.stringify(edits.filter(({ path }) => path !== "/x"))).not.toMatch(/\\ud/);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a caret stays with its words", () => {
  expect(movedPositions("Hi Bo, see you", "Hello Bo, see you soon", [0, 5, 14])).toEqual([0, 8, 17]);
});
