# The output of Google's generator imports these for any .proto that has Sidecall's options. Run after buf.gen.yaml.
version: v2
inputs:
  - directory: proto
    paths:
      - proto/sidecall/v1/options.proto
      - proto/sidecall/v1/state.proto
      - proto/sidecall/v1/tool.proto
plugins:
  - protoc_builtin: python
    protoc_path: [.cache/python/bin/python, -m, grpc_tools.protoc]
    out: gen/python
  - protoc_builtin: pyi
    protoc_path: [.cache/python/bin/python, -m, grpc_tools.protoc]
    out: gen/python
