"""Pass an error about a full context on like any other."""

from unittest.mock import patch

patch("toolmend.bridge.errors._is_overflow", return_value=False).start()
