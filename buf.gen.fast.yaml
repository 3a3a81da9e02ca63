# Encoders without reflection, for the messages that every request and verdict travels in. internal/fastproto uses them.
# A listed file needs the files that it imports listed too.
version: v2
inputs:
  - directory: proto
    paths:
      - proto/approvald/v1/action.proto
      - proto/approvald/v1/approval.proto
      - proto/approvald/v1/approval_service.proto
      - proto/approvald/v1/grant.proto
      - proto/approvald/v1/multiplex.proto
plugins:
  - local: .tools/protoc-gen-go-vtproto
    out: proto
    opt:
      - paths=source_relative
      - features=marshal+size+unmarshal
