version: v2
clean: true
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
