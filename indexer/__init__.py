"""The Django project, and the app that joins `annotations` to `inference`."""

import atexit
import gc
import os

# NumPy's threads spin while they wait for each other. With the cores busy, a second's work then takes half a minute.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Importing torch makes millions of objects that never become garbage. Walking them again and again as they are made,
# and once more at exit, would take two fifths of a short command's time.
gc.set_threshold(50_000, 2, 2)
atexit.register(gc.freeze)
