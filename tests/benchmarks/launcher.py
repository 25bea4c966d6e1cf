"""Start and measure one Python command. A child's peak memory counts its parent's, so the parent is small."""

import resource
import subprocess
import sys
import time

start = time.perf_counter()
status = subprocess.call([sys.executable, *sys.argv[1:]], stdout=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(status, time.perf_counter() - start, peak / (2**20 if sys.platform == "darwin" else 2**10))
