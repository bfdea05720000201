"""Render a chat template. It is a stranger's code, so this runs as a process of its own, which its parent can end.

Jinja's sandbox keeps a template from files and from Python's internals, but not from using up time or memory.
Standard input has the template and a list of variables for it. Standard output gets a text or an error for each.
"""

import json
import sys
from contextlib import suppress
from datetime import datetime
from typing import Any, NoReturn

from jinja2 import TemplateError, TemplateSyntaxError, nodes
from jinja2.ext import Extension
from jinja2.parser import Parser
from jinja2.sandbox import SandboxedEnvironment

_MOST_MEMORY = 1 << 30
_LONGEST_RENDERING = 1 << 20


class _Generation(Extension):
    """Transformers marks the model's own text with `{% generation %}`, which changes nothing in it."""

    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: Parser) -> list[nodes.Node]:
        next(parser.stream)
        return parser.parse_statements(("name:endgeneration",), drop_needle=True)


def _environment() -> SandboxedEnvironment:
    """With the settings and functions that Transformers gives a template."""

    def raise_exception(message: str) -> NoReturn:
        raise TemplateError(message)

    def tojson(value: Any, ensure_ascii: bool = False, **layout: Any) -> str:
        return json.dumps(value, ensure_ascii=ensure_ascii, default=list, **layout)

    extensions = ["jinja2.ext.loopcontrols", _Generation]
    environment = SandboxedEnvironment(trim_blocks=True, lstrip_blocks=True, extensions=extensions)
    environment.filters |= {"tojson": tojson, "from_json": json.loads, "fromjson": json.loads}
    environment.globals |= {"raise_exception": raise_exception, "strftime_now": datetime(2025, 1, 1).strftime}
    return environment


def _render(source: str, contexts: list[dict[str, Any]]) -> list[dict[str, str]]:
    template = None
    results = []
    for context in contexts:
        try:
            template = template or _environment().from_string(source)
            text = template.render(context)
            if len(text) > _LONGEST_RENDERING:
                raise MemoryError
            results.append({"text": text})
        except MemoryError:
            return [{"error": "it writes more than 1 MiB, or needs more than 1 GiB"}] * len(contexts)
        except TemplateSyntaxError as error:
            return [{"error": f"line {error.lineno} is not Jinja: {error}"[:300]}] * len(contexts)
        except Exception as error:
            results.append({"error": str(error)[:300]})
    return results


if __name__ == "__main__":
    with suppress(ImportError, ValueError):  # Windows and macOS have no such limit.
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (_MOST_MEMORY, _MOST_MEMORY))
    json.dump(_render(*json.load(sys.stdin)), sys.stdout)
