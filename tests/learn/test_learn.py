"""`toolmend learn`, on templates for formats that no model has."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.support.scanning import scan_every_way
from tests.support.tools import READ, call
from tests.support.upstream import Answer, Upstream
from toolmend.cli.main import main
from toolmend.learn import sandbox, sources
from toolmend.rules.loader import load_rules

TURNS = """{%- for m in messages %}<|who|>{{ m.role }}
{{ m.content or '' }}{% if m.tool_calls %}CALLS{% endif %}<|over|>
{% endfor %}"""


def template(each, before="", between="", after=""):
    """In `each`, `name` and `args` are one call's."""
    loop = "{% for c in m.tool_calls %}{% set name, args = c.function.name, c.function.arguments %}"
    separator = "{% if not loop.last %}" + between + "{% endif %}"
    return TURNS.replace("CALLS", before + loop + each + separator + "{% endfor %}" + after)


def pairs(each):
    value = "{% set v = x if x is string else x | tojson %}"
    return "{% for k, x in args.items() %}" + value + each + "{% endfor %}"


TAGS = template("<|do|>{{ name }}" + pairs("<|key|>{{ k }}<|is|>{{ v }}<|next|>") + "<|done|>")
TAGS_REPLY = "<|do|>read_file<|key|>path<|is|>a.txt<|next|><|done|>"
# Each template, and how a model trained on it would read a file.
FORMATS = {
    "tags": (TAGS, TAGS_REPLY),
    "typed tags on lines": (
        template(
            '<step n="{{ loop.index }}" run="{{ name }}">\n'
            + pairs('<in of="{{ k }}" as="{{ "word" if x is string else "data" }}">\n{{ v }}\n</in>\n')
            + "</step>",
            before="<steps>",
            after="</steps>",
        ),
        '<steps><step n="7" run="read_file">\n<in of="path" as="word">\na.txt\n</in>\n</step></steps>',
    ),
    "a JSON list": (
        template('{"do": "{{ name }}", "ref": "{{ c.id }}", "with": {{ args | tojson }}}', "«go»[", ", ", "]«stop»"),
        '«go»[{"do": "read_file", "ref": "a", "with": {"path": "a.txt"}}]«stop»',
    ),
    "a header, and arguments as text": (
        template("{{ '[[' + c.id + '/' }}USE {{ name }}]] {{ args + '' }} [[OVER]]"),
        '[[b2/USE read_file]] {"path": "a.txt"} [[OVER]]',
    ),
    "Python": (
        template(
            "<|py|>{{ name }}({% for k, x in args.items() %}{{ k }}={{ x | tojson }}"
            "{{ '' if loop.last else ', ' }}{% endfor %})<|yp|>"
        ),
        '<|py|>read_file(path="a.txt")<|yp|>',
    ),
    "tokens as quotes": (
        template(
            "<|fn|>{{ name }}{{ '{' }}{% for k, x in args.items() %}{{ k }}:"
            "{{ '<|q|>' + x + '<|q|>' if x is string else x | tojson }}{{ '' if loop.last else ',' }}{% endfor %}}<|nf|>"
        ),
        "<|fn|>read_file{path:<|q|>a.txt<|q|>}<|nf|>",
    ),
}
HERMES = template('<tool_call>{"name": "{{ name }}", "arguments": {{ args | tojson }}}</tool_call>')


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def learn(content, *arguments, file="chat.jinja"):
    Path(file).write_bytes(content if isinstance(content, bytes) else content.encode())
    return run("learn", file, *arguments)


def calls_in(text):
    dialects = tuple(load_rules("mine").dialects.values())
    scanned = scan_every_way(f"Looking.\n{text}", known=dialects, dialects=dialects)
    assert scanned.text.strip() == "Looking."
    return scanned.calls


@pytest.mark.slow
def test_the_files_pass_the_check_and_read_other_calls():
    for number, (source, _) in enumerate(FORMATS.values()):
        file = f"mine/dialects/new{number}.yaml"
        assert learn(source, "-o", file).output == f"Wrote {file}.\n"
    assert run("check", "mine").exit_code == 0
    for _, reply in FORMATS.values():
        assert calls_in(reply) == [READ]
        assert calls_in(reply.replace("read_file", "search").replace("path", "query")) == [
            call("search", query="a.txt")
        ]


def test_a_tokenizer_config_gives_the_same_dialect():
    named = [{"name": "default", "template": TURNS}, {"name": "tool_use", "template": TAGS}]
    from_config = learn(json.dumps({"chat_template": named}).encode("utf-16"), file="chat.json").stdout
    assert "pair: <|key|>{key}<|is|>" in from_config
    assert from_config.replace("chat.json", "chat.jinja") == learn(TAGS.replace("\n", "\r\n")).stdout


def test_it_says_when_a_shipped_dialect_reads_the_model():
    result = learn(HERMES, "-o", "new.yaml")
    assert (result.exit_code, Path("new.yaml").exists()) == (0, False)
    assert "hermes already reads" in result.output


def test_no_file_and_no_shipped_dialect_is_replaced():
    assert "File exists" in learn(TAGS, "-o", "chat.jinja").output
    assert Path("chat.jinja").read_text() == TAGS
    assert "would replace the shipped" in learn(TAGS, "-o", "hermes.yaml").output


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (b"\xff\x00\x01\x02\x03", "not UTF-8"),
        ('{"chat_template": ', "not JSON"),
        ('{"model_max_length": 8}', "no chat_template"),
        ("{{ range .Messages }}{{ .Content }}{{ end }}", "Go template"),
        ("a\n{% if %}", "line 2 is not Jinja"),
        (TURNS, "writes no tool calls"),
        ("{{ raise_exception('No \x1b tools') }}", r"fails: No \x1b tools"),
        ("{{ messages.__class__.__mro__ }}", "unsafe"),
        ("{{ 'x' * 2000000 }}", "more than 1 MiB"),
        (template("I use {{ name }} on {{ args.values() | join(' and ') }}."), "no grammar fits"),
        (TAGS.replace("{{ v }}", "{{ v | trim }}"), "would misread the sample with source code"),
    ],
)
@pytest.mark.slow
def test_it_says_why_it_cannot(content, cause):
    result = learn(content)
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in result.stderr


def test_a_template_that_runs_on_is_stopped(monkeypatch):
    monkeypatch.setattr(sources, "RENDER_SECONDS", 0.5)
    result = learn("{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}")
    assert "ran for more than 0.5 seconds" in result.stderr


def answering(routes):
    def answer(request):
        body = routes.get(request.path)
        return Answer(json.dumps(body(request.json) if callable(body) else body).encode(), status=200 if body else 404)

    return answer


def rendered_by_ollama(request):
    assert (request["model"], request["_debug_render_only"]) == ("m", True)
    (result,) = sandbox._render(TAGS, [request])
    return {"_debug_info": {"rendered_template": result["text"]}}


@pytest.mark.parametrize(
    ("routes", "arguments"),
    [
        ({"/props": {"chat_template": TAGS}}, []),
        ({"/api/version": {"version": "1"}, "/api/chat": rendered_by_ollama}, ["--model", "m"]),
    ],
    ids=["llama.cpp", "ollama"],
)
def test_from_a_server(routes, arguments):
    with Upstream() as server:
        server.answer = answering(routes)
        assert run("learn", f"{server.url}/v1", *arguments, "-o", "mine/dialects/new.yaml").exit_code == 0
    assert calls_in(TAGS_REPLY) == [READ]


def test_other_servers_get_advice():
    with Upstream() as server:
        server.answer = answering({})
        assert "neither llama.cpp nor Ollama" in run("learn", server.url).stderr
        server.answer = answering({"/api/version": {"version": "1"}})
        assert "name one with --model" in run("learn", server.url).stderr
