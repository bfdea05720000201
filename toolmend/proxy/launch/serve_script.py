"""What `toolmend serve` hands to mitmdump."""

from toolmend.proxy.addon import Toolmend
from toolmend.proxy.launch.console import Console
from toolmend.proxy.launch.loop_guard import Loops
from toolmend.proxy.launch.tls_hosts import Hosts
from toolmend.proxy.reporting.run_summary import Summary

_toolmend, _summary = Toolmend(), Summary()
addons = [_toolmend, Hosts(_toolmend, _summary), Loops(), Console(_summary)]
