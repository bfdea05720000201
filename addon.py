"""Load toolmend into mitmproxy: mitmdump -s addon.py"""

from toolmend.proxy.addon import Toolmend

addons = [Toolmend()]
