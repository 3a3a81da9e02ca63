# Types for the page. They leave no trace in the bundle, so they are made when needed and not committed.
version: v2
clean: true
inputs:
  - directory: ../../../proto
plugins:
  - local: node_modules/.bin/protoc-gen-es
    out: src/gen
    opt: [target=dts, json_types=true]
