"""The Django project, and the app that joins `annotations` to `inference`."""

import os

# NumPy's threads spin while they wait for each other. With the cores busy, a second's work then takes half a minute.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
