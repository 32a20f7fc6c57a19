# Paths are from the repository's root, where `make generate` runs. An app has the last two under node_modules/sidecall.
version: v2
modules:
  - path: web/shop/proto
  - path: proto
  - path: dist/protovalidate
