import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def reviewing(*arguments):
    command = [sys.executable, "-m", "keenlens", "review", *map(str, arguments), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield next(line for line in process.stderr if line.startswith("Review at")).split()[2]
        finally:
            process.kill()
