import type { AnyDesc, DescEnum, DescFile, DescMessage } from "@bufbuild/protobuf";
import { cached } from "./descriptors.js";

/** The comment on an element, or nothing if it has none or the descriptor was made without them. */
export function commentOf(desc: Exclude<AnyDesc, DescFile>): string {
  const file = "file" in desc ? desc.file : desc.parent.file;
  return isWellKnown(file) ? "" : (commentsIn(file).get(desc.proto) ?? "");
}

/** The comments on well-known types are essays for programmers, and say nothing of the app. */
export function isWellKnown(file: DescFile): boolean {
  return file.name.startsWith("google/protobuf/");
}

// The numbers are those of the fields in descriptor.proto, of which a location's path is made.
const commentsIn = cached((file: DescFile) => {
  const byPath = new Map<string, string>();
  for (const { path, leadingComments, trailingComments } of file.proto.sourceCodeInfo?.location ?? []) {
    if (leadingComments || trailingComments) byPath.set(path.join(), leadingComments || trailingComments);
  }
  const comments = new Map<object, string>();
  function visit<Proto extends object>(
    protos: Proto[],
    base: string,
    inside?: (proto: Proto, path: string) => void,
  ): void {
    for (const [index, proto] of protos.entries()) {
      const path = `${base},${index}`;
      const comment = byPath.get(path);
      if (comment) comments.set(proto, tidy(comment));
      inside?.(proto, path);
    }
  }
  const inEnum = (proto: DescEnum["proto"], path: string): void => visit(proto.value, `${path},2`);
  const inMessage = (proto: DescMessage["proto"], path: string): void => {
    visit(proto.field, `${path},2`);
    visit(proto.nestedType, `${path},3`, inMessage);
    visit(proto.enumType, `${path},4`, inEnum);
    visit(proto.oneofDecl, `${path},8`);
  };
  visit(file.proto.messageType, "4", inMessage);
  visit(file.proto.enumType, "5", inEnum);
  visit(file.proto.service, "6", (proto, path) => visit(proto.method, `${path},2`));
  return comments;
});

function tidy(comment: string): string {
  const lines = comment.split("\n").map((line) => line.trim());
  return lines
    .filter((line) => !line.startsWith("buf:lint:"))
    .join("\n")
    .trim();
}
