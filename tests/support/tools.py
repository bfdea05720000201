"""The tools that most tests declare."""


def tool(name, required=(), /, **properties):
    properties = {key: {"type": each} if isinstance(each, str) else each for key, each in properties.items()}
    return {"name": name, "parameters": {"type": "object", "properties": properties, "required": list(required)}}


TOOLS = [
    tool("read_file", ["path"], path="string", limit="integer"),
    tool("write_file", ["path", "content"], path="string", content="string"),
    tool("Bash", ["command"], command="string", timeout="integer"),
    tool("search", ["query"], query="string", tags={"type": "array", "items": {"type": "string"}}),
    tool("get_time"),
]


def call(name, /, **arguments):
    return {"name": name, "arguments": arguments}


READ = call("read_file", path="a.txt")
LS = call("Bash", command="ls")
READ_TEXT = '<tool_call>{"name": "read_file", "arguments": {"path": "a.txt"}}</tool_call>'
LS_TEXT = '<tool_call>{"name": "Bash", "arguments": {"command": "ls"}}</tool_call>'
