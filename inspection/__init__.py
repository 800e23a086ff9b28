"""The vision library: pictures in, findings out. It needs neither Django nor Celery."""

import os

# Both libraries report usage to their makers unless told otherwise before they are imported.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
