"""The gRPC service `diayn.v1`. `make stubs` generates diayn_pb2 from proto/."""
