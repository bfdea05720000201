"""Pass an error about a full context on like any other."""

from unittest.mock import patch

from toolmend.bridge.errors import Failure

patch.object(Failure, "is_overflow", False).start()
