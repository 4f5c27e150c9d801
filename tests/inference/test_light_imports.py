import subprocess
import sys
from pathlib import Path

import inference


def test_what_the_web_process_imports_loads_no_heavy_library():
    light = (
        "errors",
        "progress",
        "video.sampling",
        "recording",
        "features.spec",
        "guidance.finish",
        "classifiers.presets",
    )
    script = f"import sys, {', '.join(f'inference.{name}' for name in light)}; print(*sys.modules)"
    root = Path(inference.__file__).parent.parent
    loaded = subprocess.run([sys.executable, "-c", script], cwd=root, capture_output=True, text=True, check=True)
    assert not {"torch", "timm", "sklearn", "cv2"} & set(loaded.stdout.split())
