"""What `toolmend serve` hands to mitmdump."""

from toolmend.proxy.addon import Toolmend
from toolmend.proxy.console import Console
from toolmend.proxy.hosts import Hosts
from toolmend.proxy.loops import Loops
from toolmend.proxy.summary import Summary

_toolmend, _summary = Toolmend(), Summary()
addons = [_toolmend, Hosts(_toolmend, _summary), Loops(), Console(_summary)]
