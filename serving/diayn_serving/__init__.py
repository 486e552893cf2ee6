"""Run trained skills: bundles, execution, inference, and the gRPC server and client."""
