"""Write models as ONNX, which runs in many languages without Python."""
