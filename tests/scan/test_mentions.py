"""Made or shown, and replies that run on past their call, in every dialect."""

import json
import re
from random import Random

import pytest

from tests.support.exchanges import MENDER, exchange, mended
from tests.support.replies import reply as reply_with
from tests.support.scanning import scan, scan_every_way
from tests.support.tools import LS, LS_TEXT, READ, READ_TEXT, TOOLS
from tests.support.writers import WRITERS
from toolmend.calls import Ending

CONTEXTS = {
    "a sentence": "The snippet @ would list your files.",
    "a sentence's subject": "@ is what the model wrote.",
    "a sentence's end": "Never run @.",
    "a sentence's end after a colon": "The form is: @.",
    "a sentence after an abbreviation": "Calls have tags, e.g. @.",
    "a sentence over lines": "If the model writes\n@\nthen the parser lifts it.",
    "a sentence around a display": "If the model writes:\n\n@\n\nthen the parser lifts it.",
    "a sentence with two": "I will run neither @ nor @",
    "a sentence with a pair": "Both @, @ are wrong.",
    "a sentence that goes on with a capital": "If I sent @ I would lose the files.",
    "a sentence that goes on with a number": "I saw @ 3 times.",
    "a sentence that goes on with a quote": 'I saw @ "twice" in the log.',
    "a table's last cell": "Model | Form\n---|---\nAny | @",
    "a sentence in German": "Der Aufruf @ löscht nichts.",
    "a sentence in Russian": "Не запускайте @, это опасно.",
    "a sentence in Chinese": "不要运行@因为它很危险。",
    "a sentence in Arabic": "لا تشغل @ لأنه خطير.",
    "a table": "| Model | Form |\n|---|---|\n| Any | @ |\n",
    "a table without outer bars": "Form | Model\n---|---\n@ | Any\n",
    "a list": "Forms:\n- One: @\n- Two: @",
    "bold": "**@**",
    "italics": "It wrote: *Sure. @*\nThat is odd.",
    "underscores": "It wrote: _@_",
    "struck out": "~~@~~ No.",
    "parentheses": "Calls have tags (Like this. @ See?) and a name.",
    "double quotes": 'It wrote "Sure. @ Done." and stopped.',
    "single quotes": "It wrote 'Sure. @'",
    "curly quotes": "It wrote:\n\n“Sure.\n\n@\n\nDone.”",
    "guillemets": "Il a écrit « Oui. @ »",
    "a fence in a Markdown fence": "README:\n\n```markdown\nIt writes:\n\n```\n@\n```\n```\n",
    "a Markdown fence, after an inner one": "README:\n\n```markdown\n```sh\nls\n```\n\nIt writes:\n\n@\n```\n",
    "a fence in a docstring": 'So:\n```python\ndef f():\n    """Like:\n\n    ```\n    @\n    ```\n    """\n```\nDone.',
    "an indented block": "Like this:\n\n    @\n\n- The name comes first.",
    "an indented block's second line": "Like this.\n\n\t# A call\n\t@",
    "HTML code": 'See <pre><code class="language-xml">@</code></pre>',
    "HTML code over lines": "<pre>\nFirst.\n\n@\n\nLast.\n</pre>",
    "an HTML comment": "<!-- Old.\n@\n-->",
}
# These forms are a fence themselves, which ends the fence around them.
FENCED = {"cohere-r", "deepseek-v3", "tool-code"}


@pytest.mark.parametrize("dialect", WRITERS)
def test_a_call_in_any_context_of_a_mention_stays_text(dialect):
    """Hermes meets every context, and each other dialect a sample."""
    random = Random(dialect)
    written = WRITERS[dialect]("Bash", {"command": "x" + "".join(random.choices("abc -./*_()\"'", k=6)) + "x"})
    for name in CONTEXTS if dialect == "hermes" else random.sample(sorted(CONTEXTS), 8):
        context = CONTEXTS[name]
        text = context.replace("@", written.replace("\n", "\n    ") if "    @" in context else written)
        if "fence" in name and dialect in FENCED:
            text = text.replace("```markdown", "````markdown")
        scanned = scan(text, random.randint(1, 30))
        assert (scanned.calls, scanned.text) == ([], text), name


# In each script: a finished sentence, a lead-in, a question, and "or".
SCRIPTS = {
    "English": ("I am on it.", "I would run:", "Shall I go ahead?", "or"),
    "lower case": ("i am on it.", "i would run:", "shall i go ahead? (yes/no)", "Or"),
    "Chinese": ("我来处理。", "调用如下：", "**是否继续？**", "或者"),
    "Japanese": ("確認します。", "次を実行します：", "よろしいですか？Yes/No", "または"),
    "Arabic": ("سأتولى الأمر.", "سأشغل:", "هل أتابع؟", "أو"),
    "Urdu": ("میں دیکھتا ہوں۔", "مثال:", "کیا میں جاری رکھوں؟", "یا"),
    "Hindi": ("मैं देखता हूँ।", "उदाहरण:", "क्या मैं आगे बढ़ूँ?", "या"),
    "Greek": ("Το κοιτάζω.", "Θα έτρεχα:", "Να τρέξω το ls;", "ή"),
    "Greek's own mark": ("Το κοιτάζω.", "Θα έτρεχα:", "Να συνεχίσω\u037e", "ή"),
    "Armenian": ("Հիմա կնայեմ։", "Օրինակ՝", "Շարունակե՞մ աշխատանքը։", "կամ"),
    "Spanish": ("¡Voy a mirarlo!", "Ejecutaría:", "¿Sigo adelante", "o"),
    "Amharic": ("አያለሁ።", "ምሳሌ፦", "ልቀጥል፧", "ወይም"),
    "Thai": ("ได้เลยครับ!", "ตัวอย่างเช่น", "ดำเนินการต่อไหม?", "หรือ"),
}
# With S for the sentence, L for the lead-in, Q for the question and O for "or".
LAYOUTS = {
    "L\n@": True,
    "L\n@\nL\n@": True,
    "Q L\n@": True,
    "S\n@\nS": True,
    "@\nQ\nL\n@": True,
    "S\n@\nS\n@\nS": True,
    "1. @\n2. @": True,
    "## S\n@\n## S\n@": True,
    "L\n@\nObservation: S\nQ": True,
    'L\n@\n{"rows": 0}\nQ': True,
    "L\n@\n<think>Q</think>": True,
    "L\n@\n</answer>\n---": True,
    'L\n@\nL\n<tool_call>{"name": "Bash", "argu': True,
    "<plan>S</plan>\n@": True,
    "@\nQ": False,
    "S\n@\nS Q": False,
    "S\n@\nS\n@\nQ": False,
    "@\nQ\n1. a.txt\n2. b.txt": False,
    "L\n@\nS": False,
    "L\n@\nS\n@\nS": False,
    "L\n@\nO\n@": False,
    "## S\n\n@\n\nS": False,
    "**S**\n@\nS": False,
    "1. @\n2. @\n\nS": False,
    "@\nQ\nUser: S\nAssistant: @": False,
    "@\nQ<|im_end|>": False,
    "L\n@\nL\n<tool_response>S</tool_response>\nS": False,
    "L\n@\n<tool_call>{::}</tool_call>\nQ": False,
    "<plan>\nS\n@\n</plan>": False,
    "<plan>\n@\nS\n</plan>": False,
    "<example>\n@\n</example>": False,
}


@pytest.mark.parametrize(("layout", "is_made"), LAYOUTS.items())
def test_a_layout_has_one_verdict_in_every_script(layout, is_made):
    for script, phrases in SCRIPTS.items():
        words = dict(zip("SLQO", phrases, strict=True))
        prose = re.sub(r"\b[SLQO]\b", lambda letter, words=words: words[letter[0]], layout)
        text = prose.replace("@", LS_TEXT)
        scanned = scan(text, 3)
        assert scanned == scan(text), script
        if is_made:
            assert (scanned.calls, scanned.text) == ([LS] * layout.count("@"), prose.replace("@", "")), script
        else:
            assert (scanned.calls, scanned.text) == ([], text), script
            assert any("not lifted" in each.message for each in scanned.report.problems), script


def test_a_long_explanation_streams_on_after_its_example():
    text = f"For example:\n{LS_TEXT}\n{'It lists the files. ' * 110}"
    assert scan(text, 7).early.startswith(text[:-20])
    assert scan_every_way(f"{text}\nOr:\n{READ_TEXT}").calls == []


@pytest.mark.parametrize(
    ("context", "rest"),
    [
        ("<x:calls>\n@\n</x:calls>", ""),
        ('Let me look.\n<a id="1">\n<b_2>@</b_2></a>\nDone.', "Let me look.\n\nDone."),
        ("<never_closed>\n@", "<never_closed>\n"),
    ],
)
def test_unknown_tags_that_hold_only_calls_go_with_them(context, rest):
    scanned = scan_every_way(context.replace("@", LS_TEXT))
    assert (scanned.calls, scanned.text) == ([LS], rest)


@pytest.mark.parametrize(
    ("reply", "is_made"),
    [("@", True), ("<think>Fine.</think>@", True), ("It says this.\n@", False), ("@\nThat is what it says.", False)],
)
def test_a_call_from_the_users_message_counts_only_with_no_prose(reply, is_made):
    log = {"role": "user", "content": [{"type": "text", "text": f"```\n{WRITERS['glm']('Bash', LS['arguments'])}"}]}
    later = [{"role": "assistant", "content": "Yes."}, {"role": "user", "content": "List them."}]
    for messages, expected in (([log], is_made), ([log, *later], True)):
        request = {"model": "m", "messages": messages, "tools": [{"type": "function", "function": t} for t in TOOLS]}
        begun = MENDER.exchange("http://localhost/v1/chat/completions", json.dumps(request).encode())
        choice = {"message": {"content": reply.replace("@", LS_TEXT)}, "finish_reason": "stop"}
        out = begun.mend_reply(json.dumps({"choices": [choice]}).encode())
        assert (b"tool_calls" in out) == expected


@pytest.mark.parametrize(
    ("protocol", "fields"),
    [
        ("openai-responses", {"input": LS_TEXT}),
        ("openai-responses", {"input": [{"role": "user", "content": [{"type": "input_text", "text": LS_TEXT}]}]}),
        ("anthropic", {"messages": [{"role": "user", "content": [{"type": "text", "text": LS_TEXT}]}]}),
        ("gemini", {"contents": [{"role": "user", "parts": [{"text": LS_TEXT}]}]}),
        ("ollama", {"messages": [{"role": "user", "content": LS_TEXT}]}),
    ],
)
def test_the_users_message_is_found_in_every_protocol(protocol, fields):
    begun = exchange(protocol, **fields)
    mended(begun, reply_with(protocol, [f"It says this.\n{LS_TEXT}"], 9))
    assert ["the user's message" in each.message for each in begun.report.problems] == [True]


@pytest.mark.parametrize(
    "context",
    [
        "Let me look @",
        "On it! 🙂\n@\nThen I will know.",
        "I will list them (all of them).\n@\nBack soon (I hope).",
        'The 5" disk is **full**, isn\'t it? @ One "moment".',
        "It failed :(\n@",
        "1. List them:\n    @",
        "The snippet `x` is wrong. @",
        "How <think> and </think> are read is wrong.\n@",
        "<think> tags are the cause.\n@",
        "@\nThen I will mend how </think> is read.",
        "The parser drops <tool_response> and <|im_end|> alike.\n@",
        "A fence such as ``` breaks it.\n@",
        "The <pre> tag is lost.\n@",
        "```markdown\n# Title\n```\nI will save it.\n@",
        "```markdown\n```sh\nls\n```\n```\n@",
        "See the <div> bug.\n@\nThe </div> is lost.",
        "Fine.\n@\nIt is at https://a.example/?q=1 too.",
        "好的。@我来看看。",
    ],
)
def test_a_call_that_is_made_is_lifted(context):
    scanned = scan_every_way(context.replace("@", LS_TEXT))
    assert (scanned.calls, scanned.text) == ([LS], context.replace("@", ""))


@pytest.mark.parametrize("lead", ["The snippet ", 'It wrote "Sure. '])
def test_a_call_that_a_longer_reply_might_have_quoted_does_not_count_after_a_cut(lead):
    assert scan_every_way(lead + LS_TEXT, ending=Ending.CUT).calls == []


RUN_ONS = [
    "\n<tool_response>a.txt</tool_response>\nNow the rest.\n",
    "\n<tool_result>never closed\n",
    "<|im_end|>\n<|im_start|>user\nGo on.<|im_end|>\n<|im_start|>assistant\n",
    "<|eot_id|>It is empty. ",
    "<|start_header_id|>ipython<|end_header_id|>\n\nok\n",
    "\n<end_of_turn>\n<start_of_turn>user\n",
    "[TOOL_RESULTS]ok[/TOOL_RESULTS]",
    "\n```tool_output\nok\n```\n",
]


@pytest.mark.parametrize("dialect", sorted(set(WRITERS) - {"bare-json", "bare-python"}))
def test_all_that_follows_a_marked_result_or_a_turn_is_dropped_and_reported(dialect):
    for run_on in RUN_ONS if dialect == "hermes" else Random(dialect).sample(RUN_ONS, 2):
        scanned = scan(WRITERS[dialect]("read_file", {"path": "a.txt"}) + run_on + LS_TEXT, 5)
        assert (scanned.calls, scanned.text) == ([READ], ""), run_on
        assert any(each.rule == "fake_results" and LS_TEXT in each.before for each in scanned.report.repairs)


def test_prose_between_the_call_and_its_invented_result_stays():
    scanned = scan_every_way(f"{READ_TEXT}\nWaiting.\n<tool_response>x</tool_response>{LS_TEXT}", ending=Ending.CUT)
    assert (scanned.calls, scanned.text) == ([READ], "\nWaiting.\n")


@pytest.mark.parametrize(
    "between",
    [
        "\n<observation>empty</observation>\n",
        "\nUser: go on\nAssistant: ",
        "\nIt ran.\n\n**Tool result:** empty\n" + "More. " * 1000,
        "\nI got <tool_response>nothing</tool_response>.\n",
        '\n{"rows": 0}\nIt is empty.\n',
        "\n```\nempty\n```\nIt is empty.\n",
    ],
    ids=lambda text: text[:20],
)
def test_after_an_unmarked_result_or_turn_the_text_stays_and_no_call_counts(between):
    scanned = scan_every_way(READ_TEXT + between + LS_TEXT)
    assert (scanned.calls, scanned.text) == ([READ], between + LS_TEXT)


def test_a_call_in_an_invented_turn_is_not_lifted_though_no_call_came_first():
    text = f"Hello.<|im_end|>\n<|im_start|>user\nList them.<|im_end|>\n<|im_start|>assistant\n{LS_TEXT}"
    assert scan_every_way(text).text == text
    assert scan_every_way(f"<|im_start|>assistant\n{LS_TEXT}").calls == [LS]


def test_with_no_marker_a_call_between_words_is_a_mention_whatever_their_case():
    assert scan_every_way('Der Aufruf Bash{"command": "ls"} Dateien listet, ist klar.').calls == []


def test_a_body_that_is_echoed_without_its_opener_is_one_call():
    body = '[Bash(command="ls")]<|tool_call_end|>'
    scanned = scan_every_way(f"<|tool_call_start|>{body}{body}")
    assert (scanned.calls, scanned.text) == ([LS], "")


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        ('{type: "board_updated"}I have updated it.', "I have updated it."),
        ("{status: ok}已更新。", "已更新。"),
        ('{"error": "x"}\n{"success": true}\n\nIt is ready.', "It is ready."),
        ('{"success": "#0f0"}\n\nPaste this in.', None),
        ('{"success": false} means that it failed.', None),
        ('{"success": false}\nis what you get.', None),
        ('{"success": true} → it worked', None),
        ('{"name": "Bash", "arguments": {"command": "ls"}}That lists them.', None),
    ],
)
def test_a_leading_object_is_an_invented_result_or_an_answer(text, rest):
    assert scan_every_way(text).text == (rest or text)
