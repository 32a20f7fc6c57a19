import type { DescFile } from "@bufbuild/protobuf";

/** A file and all that it imports, each after its own imports. */
export function withImports(file: DescFile): DescFile[] {
  return [...new Set([...file.dependencies.flatMap(withImports), file])];
}
