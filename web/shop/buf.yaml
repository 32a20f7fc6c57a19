# Paths are from the repository's root, where `make generate` runs. An app gets the last two from `sidecall vendor`.
version: v2
modules:
  - path: web/shop/proto
  - path: proto
  - path: dist/protovalidate
