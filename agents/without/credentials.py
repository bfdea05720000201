"""A mitmproxy script that leaves toolmend with another AWS secret than the agent's."""

import os

os.environ["AWS_SECRET_ACCESS_KEY"] = "another-made-up-secret"
