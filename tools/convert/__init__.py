"""PyTorch weights to TFLite, ONNX and TensorRT."""
