"""LiteLLM, imported so that it reaches for nothing. The import takes seconds: keep it out of the web process."""

import os
import warnings

# Otherwise it fetches its price list from GitHub, and loads any `.env` nearby.
os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
os.environ["LITELLM_MODE"] = "PRODUCTION"
# Its types draw these from Pydantic at the first call.
warnings.filterwarnings("ignore", ".*`ReadOnly` qualifier", UserWarning)

import litellm  # noqa: E402

litellm.telemetry = False
litellm.suppress_debug_info = True

__all__ = ["litellm"]
