"""The same as addon.py, but inside the package, so that the wheel has it. `toolmend addon` prints its path."""

from toolmend.proxy.addon import Toolmend

addons = [Toolmend()]
