"""What `toolmend serve` hands to mitmdump: the same as addon.py, but inside the package, so that the wheel has it."""

from toolmend.proxy.addon import Toolmend

addons = [Toolmend()]
