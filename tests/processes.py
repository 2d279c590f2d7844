"""Ctrl-C, sent to a process of its own."""

import signal
import subprocess
import sys
import time


def stderr_after_ctrl_c(script, delay):
    """Interrupt the script `delay` seconds after its first line of output."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as child:
        try:
            child.stdout.readline()
            time.sleep(delay)
            child.send_signal(signal.SIGINT)
            return child.communicate(timeout=20)[1]
        finally:
            child.kill()
