"""How a model writes one call in each dialect. Written from the formats, with no help from the rule files."""

import json


def js(value):
    return json.dumps(value, ensure_ascii=False)


def as_json(name, arguments, name_key="name", arguments_key="arguments"):
    return js({name_key: name, arguments_key: arguments})


def python(name, arguments):
    return f"{name}({', '.join(f'{key}={value!r}' for key, value in arguments.items())})"


def untyped(value):
    return value if isinstance(value, str) else js(value)


def pairs(arguments, form):
    return "".join(form(key, untyped(value), isinstance(value, str)) for key, value in arguments.items())


def gemma(value, quote):
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{gemma(each, quote)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(gemma(each, quote) for each in value) + "]"
    return quote + value + quote if isinstance(value, str) else js(value)


def qwen(name, arguments):
    return (
        f"<function={name}>\n"
        + pairs(arguments, lambda k, v, _: f"<parameter={k}>\n{v}\n</parameter>\n")
        + "</function>"
    )


def invoke(name, arguments, ns=""):
    inner = pairs(arguments, lambda k, v, _: f'<{ns}parameter name="{k}">{v}</{ns}parameter>\n')
    return f'<{ns}invoke name="{name}">\n{inner}</{ns}invoke>'


def dsml(name, arguments):
    inner = pairs(
        arguments, lambda k, v, text: f'<｜DSML｜parameter name="{k}" string="{js(text)}">{v}</｜DSML｜parameter>\n'
    )
    return f'<｜DSML｜tool_calls>\n<｜DSML｜invoke name="{name}">\n{inner}</｜DSML｜invoke>\n</｜DSML｜tool_calls>'


def kimi3(name, arguments):
    def pair(key, value, text):
        return f'<|open|>argument key="{key}" type="{"string" if text else "object"}"<|sep|>{value}<|close|>argument<|sep|>'

    call = f'<|open|>call tool="{name}" index="1"<|sep|>{pairs(arguments, pair)}<|close|>call<|sep|>'
    return f"<|open|>tools<|sep|>{call}<|close|>tools<|sep|>"


M3 = "]<]minimax[>["


def nested(value):
    if not isinstance(value, dict | list):
        return untyped(value)
    members = value.items() if isinstance(value, dict) else [("item", each) for each in value]
    return "".join(f"{M3}<{key}>{nested(each)}{M3}</{key}>" for key, each in members)


def glm_like(name, arguments, form):
    def tag(word, inner):
        return f"<{form.format(word)}>{inner}</{form.format(word)}>"

    inner = pairs(arguments, lambda k, v, _: tag("arg_key", k) + tag("arg_value", v))
    return tag("tool_calls", tag("tool_call", name + inner))


def plamo(part, inner):
    return f"<|plamo:begin_tool_{part}:plamo|>{inner}<|plamo:end_tool_{part}:plamo|>"


def deepseek(call):
    return f"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>{call}<｜tool▁call▁end｜><｜tool▁calls▁end｜>"


WRITERS = {
    "apertus": lambda n, a: f"<|tools_prefix|>[{js({n: a})}]<|tools_suffix|>",
    "bare-json": as_json,
    "bare-python": python,
    "cohere": lambda n, a: f"<|START_ACTION|>[{as_json(n, a, 'tool_name', 'parameters')}]<|END_ACTION|>",
    "cohere-r": lambda n, a: f"Action: ```json\n[{as_json(n, a, 'tool_name', 'parameters')}]\n```",
    "deepseek-v3": lambda n, a: deepseek(f"function<｜tool▁sep｜>{n}\n```json\n{js(a)}\n```"),
    "deepseek-v31": lambda n, a: deepseek(f"{n}<｜tool▁sep｜>{js(a)}"),
    "dsml": dsml,
    "ergo": lambda n, a: f"<ctrl3>{as_json(n, a)}<ctrl4>",
    "plamo": lambda n, a: plamo(
        "requests", plamo("request", plamo("name", n) + plamo("arguments", f"<|plamo:msg|>{js(a)}"))
    ),
    "solar": lambda n, a: (
        f"<|tool_calls|><|tool_call:begin|>a1<|tool_call:name|>{n}<|tool_call:args|>{js(a)}<|tool_call:end|>"
    ),
    "vendor-tags": lambda n, a: glm_like(n, a, "acme_{}"),
    "functionary": lambda n, a: f">>>{n}\n{js(a)}",
    "functiongemma": lambda n, a: f"<start_function_call>call:{n}{gemma(a, '<escape>')}<end_function_call>",
    "gemini-declaration": lambda n, a: f"declaration:default_api:{n}{gemma(a, '<ctrl46>')}",
    "gemma4": lambda n, a: f"<|tool_call>call:{n}{gemma(a, '<|"|>')}<tool_call|>",
    "gigachat": lambda n, a: f"<|message_sep|>\n\nfunction call<|role_sep|>\n{as_json(n, a)}",
    "hunyuan4": lambda n, a: glm_like(n, a, "{}:6f1c"),
    "inkling": lambda n, a: (
        f"<|message_model|>{n}<|content_invoke_tool_json|>{as_json(n, a, 'name', 'args')}<|end_message|>"
    ),
    "k2-horizon": lambda n, a: glm_like(n, a, "ifm|{}"),
    "lm-studio": lambda n, a: f"[TOOL_REQUEST]\n{as_json(n, a)}\n[END_TOOL_REQUEST]",
    "muse": lambda n, a: (
        f"<|start|>assistant to={n}<|message|><atem:function_calls>\n{invoke(n, a, 'atem:')}\n</atem:function_calls><|eom|>"
    ),
    "stray-start": lambda n, a: f"<|im_start|>{as_json(n, a)}",
    "tool-use": lambda n, a: f"<tool-use>{js({'tool_calls': [{'function': {'name': n}, 'parameters': a}]})}</tool-use>",
    "glm": lambda n, a: (
        f"<tool_call>{n}\n"
        + pairs(a, lambda k, v, _: f"<arg_key>{k}</arg_key>\n<arg_value>{v}</arg_value>\n")
        + "</tool_call>"
    ),
    "glued": lambda n, a: n + js(a),
    "granite": lambda n, a: f"<|tool_call|>[{as_json(n, a)}]",
    "harmony": lambda n, a: f"<|channel|>commentary to=functions.{n} <|constrain|>json<|message|>{js(a)}<|call|>",
    "hermes": lambda n, a: f"<tool_call>\n{as_json(n, a)}\n</tool_call>",
    "internlm": lambda n, a: f"<|action_start|><|plugin|>\n{as_json(n, a, 'name', 'parameters')}<|action_end|>",
    "invoke-xml": lambda n, a: f"<function_calls>\n{invoke(n, a)}\n</function_calls>",
    "json-array": lambda n, a: f"<tool_calls>[{as_json(n, a)}]</tool_calls>",
    "kimi-k2": lambda n, a: (
        f"<|tool_calls_section_begin|><|tool_call_begin|>functions.{n}:0<|tool_call_argument_begin|>{js(a)}"
        "<|tool_call_end|><|tool_calls_section_end|>"
    ),
    "kimi-k3": kimi3,
    "lfm2": lambda n, a: f"<|tool_call_start|>[{python(n, a)}]<|tool_call_end|>",
    "llama-function": lambda n, a: f"<function={n}>{js(a)}</function>",
    "llama-json": lambda n, a: f"<|python_tag|>{as_json(n, a, 'name', 'parameters')}<|eom_id|>",
    "minicpm5": lambda n, a: (
        f'<function name="{n}">'
        + pairs(a, lambda k, v, _: f'<param name="{k}"><![CDATA[{v}]]></param>')
        + "</function>"
    ),
    "minimax": lambda n, a: f"<minimax:tool_call>\n{invoke(n, a)}\n</minimax:tool_call>",
    "minimax-m3": lambda n, a: f'{M3}<tool_call>\n{M3}<invoke name="{n}">{nested(a)}{M3}</invoke>\n{M3}</tool_call>',
    "mistral-args": lambda n, a: f"[TOOL_CALLS]{n}[ARGS]{js(a)}",
    "mistral-array": lambda n, a: f"[TOOL_CALLS] [{as_json(n, a)}]",
    "olmo": lambda n, a: f"<function_calls>{python(n, a)}</function_calls>",
    "phi4": lambda n, a: f"functools[{as_json(n, a)}]",
    "pythonic": lambda n, a: f"[{python(n, a)}]",
    "qwen-xml": lambda n, a: f"<tool_call>\n{qwen(n, a)}\n</tool_call>",
    "react": lambda n, a: f"Action: {n}\nAction Input: {js(a)}",
    "seed-oss": lambda n, a: f"<seed:tool_call>\n{qwen(n, a)}\n</seed:tool_call>",
    "step3": lambda n, a: (
        f"<｜tool_calls_begin｜><｜tool_call_begin｜>function<｜tool_sep｜>{invoke(n, a, 'steptml:')}"
        "<｜tool_call_end｜><｜tool_calls_end｜>"
    ),
    "tag-xml": lambda n, a: f"<{n}>\n" + pairs(a, lambda k, v, _: f"<{k}>\n{v}\n</{k}>\n") + f"</{n}>",
    "tool-code": lambda n, a: f"```tool_code\nprint(default_api.{python(n, a)})\n```",
    "transcript": lambda n, a: f'[Called function "{n}" with args: {js(a)}]',
}
