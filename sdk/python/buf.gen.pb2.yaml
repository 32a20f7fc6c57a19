# The output of Google's generator imports these for any .proto that has Sidecall's options. Run after buf.gen.yaml.
version: v2
inputs:
  - directory: proto
    paths:
      - proto/sidecall/v1/options.proto
plugins:
  - protoc_builtin: python
    protoc_path: [.cache/python/bin/python, -m, grpc_tools.protoc]
    out: gen/python
    include_imports: true
  - protoc_builtin: pyi
    protoc_path: [.cache/python/bin/python, -m, grpc_tools.protoc]
    out: gen/python
    include_imports: true
