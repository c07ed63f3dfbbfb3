"""Loads records whose values repeat, and waits to be read."""

import json
import signal

TEXT = json.dumps([{"id": i, "city": f"the city of number {i % 20}"} for i in range(30000)])
records = json.loads(TEXT)
print("ready", flush=True)
signal.pause()
