# Run from the repository's root by `make go-generate`, which installs the plugins.
version: v2
clean: true
inputs:
  - directory: proto
    paths:
      - proto/sidecall/v1
      - proto/sidecall/admin
      - proto/sidecall/conformance/v1/conformance.proto
plugins:
  - local: .cache/go/bin/protoc-gen-go
    out: gen/go
    opt: paths=source_relative
  - local: .cache/go/bin/protoc-gen-connect-go
    out: gen/go
    opt:
      - paths=source_relative
      - simple
