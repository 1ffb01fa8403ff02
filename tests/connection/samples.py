"""Makes the functions in onhost/ part of hermes_ops.onhost, so that a channel can send them."""

from importlib import import_module
from pathlib import Path

import hermes_ops.onhost

hermes_ops.onhost.__path__.append(str(Path(__file__).with_name("onhost")))
sample = import_module("hermes_ops.onhost.sample")
