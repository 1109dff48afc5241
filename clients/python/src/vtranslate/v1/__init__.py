"""The generated protobuf messages and gRPC stubs, for callers who want the API as it is."""
