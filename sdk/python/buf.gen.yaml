# Run from the repository's root, by `make python-generate`.
version: v2
clean: true
inputs:
  - directory: proto
    paths:
      - proto/sidecall/v1
      - proto/sidecall/admin
      - proto/sidecall/conformance/v1/conformance.proto
plugins:
  - local: .cache/python/bin/protoc-gen-py
    out: gen/python
    # As namespace packages, they can be joined by what an app generates from Sidecall's protos for grpcio.
    opt: init_files=false
  - local: .cache/python/bin/protoc-gen-connectrpc
    out: gen/python
