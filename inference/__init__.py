"""Scopeline's models, as a plain library: paths and arrays in, arrays out. See docs/methods.md."""

import os

# ONNX Runtime reports to its makers unless this is set before anything imports it, and other libraries do import it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
