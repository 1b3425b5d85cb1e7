"""The fast CPU path: 8-bit ONNX graphs, converted once. Running them needs no torch."""
