version: v2
clean: true
plugins:
  - local: [node, dist/sdk/codegen/main.js]
    out: web/shop/generated
    opt: [target=ts, import_extension=js]
  # Only to implement the order service.
  - local: node_modules/.bin/protoc-gen-es
    out: web/shop/generated
    opt: [target=ts, import_extension=js]
    types: [welt.v1.OrderService]
inputs:
  - directory: .
    paths: [web/shop/proto/welt]
