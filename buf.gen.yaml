version: v2
plugins:
  - local: .tools/protoc-gen-go
    out: proto
    opt: paths=source_relative
  - local: .tools/protoc-gen-go-grpc
    out: proto
    opt: paths=source_relative
  # Standalone, so that programs which use the SDK do not link grpc-gateway.
  - local: .tools/protoc-gen-grpc-gateway
    out: services/edge/internal/rest/gen
    opt:
      - paths=source_relative
      - standalone=true
      - grpc_api_configuration=proto/rest.yaml
  - local: .tools/protoc-gen-openapiv2
    out: services/edge/internal/rest
    strategy: all
    opt:
      - grpc_api_configuration=proto/rest.yaml
      - allow_merge=true
      - merge_file_name=openapi
