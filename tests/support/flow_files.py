from toolmend.proxy.recordings.files import FlowFile
from toolmend.proxy.recordings.paths import UnreadableFlows, flow_files


def read_flows(path):
    """The HTTP flows of a file or a folder. Raises UnreadableFlows, also for a file that is damaged in part."""
    flows = []
    for file in map(FlowFile.read, flow_files(path)):
        if file.damage:
            raise UnreadableFlows(file.damage)
        flows += file.http_flows
    return flows
