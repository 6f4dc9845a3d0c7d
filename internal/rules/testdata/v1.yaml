# Every later release must read this file as it is.
version: 1
rules:
- group: example.com
  kind: Database
  fresh: status.seen == metadata.generation
  failed: status.phase == "Broken"
  complete: status.phase == "Up"
  paused: spec.hold
  progress: status.shards
  message: status.note
  revision: status.version
