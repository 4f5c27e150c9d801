import argparse
import sys

import torch

from inference.devices import best_device, why_no_gpu
from inference.selftest.checks import CHECKS
from inference.selftest.comparison import compare

parser = argparse.ArgumentParser("python -m inference.selftest", description="Compares a GPU's answers with the CPU's.")
parser.add_argument("checks", nargs="*", metavar="CHECK", help=f"Any of: {', '.join(CHECKS)}. The default is all.")
names = parser.parse_args().checks or list(CHECKS)
if unknown := set(names) - set(CHECKS):
    parser.error(f"There is no check called {min(unknown)}.")

device = best_device()
hardware = torch.cuda.get_device_name(device) if device.type == "cuda" else f"each check runs once. {why_no_gpu()}"
print(f"PyTorch {torch.__version__}, {hardware}")
passed = True
for name in names:
    result = compare(CHECKS[name], device)
    print(f"{name:<20}{result}", flush=True)
    passed &= not result.problem
sys.exit(not passed)
