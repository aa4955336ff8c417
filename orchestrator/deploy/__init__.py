"""Takes a policy out of a run: as ONNX for a real arm, or as a video."""
