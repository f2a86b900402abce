import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def _listening(*arguments):
    command = [sys.executable, "-m", "keenlens", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield next(line for line in process.stderr if " at http://" in line).split()[2]
        finally:
            process.kill()


def reviewing(*arguments):
    return _listening("review", *arguments, "--no-browser")


def serving(model):
    return _listening("serve", model, "--port", 0)
