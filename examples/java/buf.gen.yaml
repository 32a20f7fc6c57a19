# buf.gen.yaml
version: v2
clean: true
managed:
  enabled: true
  override:
    - file_option: java_package_prefix
      value: com.example
inputs:
  - directory: node_modules/sidecall/proto
    paths:
      - node_modules/sidecall/proto/sidecall/v1
      - node_modules/sidecall/proto/sidecall/conformance/v1/conformance.proto
plugins:
  - protoc_builtin: java
    protoc_path: target/bin/protoc
    out: target/generated-sources/buf
  - local: target/bin/protoc-gen-grpc-java
    out: target/generated-sources/buf
