version: v2
clean: true
inputs:
  - directory: .
  - directory: server/grpc/proto
plugins:
  - local: node_modules/.bin/protoc-gen-es
    out: gen/ts
    opt:
      - target=ts
      - import_extension=js
  - local: [node, scripts/protoc-gen-light.mjs]
    out: gen/ts
    opt:
      - target=ts
