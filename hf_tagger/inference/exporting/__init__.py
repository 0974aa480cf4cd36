"""Turning a tagger into a folder that runs on ONNX Runtime alone."""
