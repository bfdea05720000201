"""What `toolmend serve` hands to mitmdump."""

from toolmend.proxy.console import Console
from toolmend.proxy.hosts import Hosts
from toolmend.proxy.loops import Loops
from toolmend.proxy.summary import Summarised

_toolmend = Summarised()
addons = [_toolmend, Hosts(_toolmend), Loops(), Console(_toolmend.summary)]
