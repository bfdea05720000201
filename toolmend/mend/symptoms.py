"""Providers' error messages, each with the rule that prevents it."""

import re
from dataclasses import dataclass

from toolmend.rules.provider import Rules, Step

_ANY_NAME = '{longest: 64, punctuation: "-", letter_first: true}'
_KEYWORD = r"(?P<keyword>[\w$-]{1,40})"
# A pattern, the key under `request`, and the rule. The first that matches counts.
_KNOWN = (
    (r"thought_?signature", "history", "sign_calls"),
    (r"reasoning_content.{0,80}(?:passed back|missing)", "history", "fill_reasoning: every_turn"),
    (r"must be followed by tool messages|without `?tool_result|No tool output found", "history", "answer_calls"),
    (r"number of function (?:response parts|calls and responses)", "history", "answer_calls"),
    (r"must be a response to a prece|unexpected `?tool_use_id|No tool call found", "history", "keep_orphans"),
    (r"Unexpected role 'user' after role 'tool'", "history", "reply_after_results"),
    (r"Unexpected role 'tool' after|function response turn comes immediately after", "history", "order_results"),
    (r"function call turn comes immediately after", "history", "open_with_user"),
    (r"(?:tool_use|tool_call|call)[`_ ]{0,3}ids? must be unique|Duplicate.{0,20}call_id", "history", "unique_ids"),
    (
        r"Tool call id was|(?:tool_calls\[\d+\]\.id|tool_use[._]id|call_id)'?: string (?:too|should)",
        "history",
        'id_pattern: "[a-zA-Z0-9]{9}"',
    ),
    (r"function\.arguments.{0,60}JSON|Invalid tool arguments|tool_use\.input", "history", "mend_arguments"),
    (r"tool_calls'?: empty array", "history", "drop_empty_calls"),
    (r"Property keys should match", "schemas", "property_names: {longest: 64}"),
    (
        r"Invalid function name|(?:function name|(?:tools|declarations|tool_calls|input)\S{0,60}\.name)\b"
        r".{0,120}(?:pattern|too long|at most|must start|invalid)",
        "tool_names",
        _ANY_NAME,
    ),
    (
        r"'additionalProperties' is required to be supplied|additionalProperties.{0,30}set to false",
        "strict",
        "close_objects",
    ),
    (r"'required' is required to be supplied", "strict", "require_all"),
    (r"at the top level|root must be an object|schema should be of type OBJECT", "schemas", "object_root"),
    (r"must be a JSON Schema of 'type|input_schema\.type", "schemas", "object_root"),
    (r"object schema missing properties", "schemas", "root_properties"),
    (r"array schema missing items|items: missing field", "schemas", "array_items"),
    (r"should be non-empty for OBJECT", "schemas", "objects_as_strings"),
    (r"\(TYPE_STRING\)|unmarshal number.{0,120}enum", "schemas", "enums_as_strings"),
    (r"enum.{0,10}(?:only allowed for STRING|cannot be empty)", "schemas", "string_enums"),
    (r"Unknown name \W{1,3}items.{0,300}not repeating|items must be an object", "schemas", "merge_tuples"),
    (r"Proto field is not repeating", "schemas", "split_types"),
    (r"only allowed for OBJECT type|field predicate failed", "schemas", "infer_types"),
    (r"property is not defined", "schemas", "prune_required"),
    (r"'required' present but 'properties' is missing", "schemas", "drop_empty_required"),
    (r"are supported for STRING type", "schemas", "describe: [format]"),
    (r"other fields alongside any_of", "schemas", "bare_unions"),
    (r"didn't specify the schema type", "schemas", "type_everything"),
    (r"type should be defined in anyOf items", "schemas", "distribute_unions"),
    (r"property schema 'false'", "schemas", "open_objects"),
    (r"property schema for.{0,140}must be an object", "schemas", "boolean_schemas"),
    (r"undefined schema|ref loops|\$ref\b|\$defs\b|alongside unsupported fields", "schemas", "inline_refs"),
    (r"(?:Unknown name \W{1,3}allOf|'allOf' is not permitted)", "schemas", "merge_all_of"),
    (r"(?:Unknown name \W{1,3}oneOf|'oneOf' is not permitted)", "schemas", "one_of_to_any_of"),
    (r"Unknown name \W{1,3}const\b", "schemas", "const_to_enum"),
    (rf"Unknown name \W{{1,3}}{_KEYWORD}\W{{1,3}} at '[^']{{0,200}}\.parameters", "schemas", "describe: [{keyword}]"),
    (rf"Unimplemented keys: \W{{1,4}}{_KEYWORD}", "schemas", "describe: [{keyword}]"),
    (rf"Invalid schema.{{0,300}}'{_KEYWORD}' is not permitted", "schemas", "describe: [{keyword}]"),
    (r"too many states", "schemas", "describe: [pattern, format, minimum, maximum, minItems, maxItems, maxLength]"),
    (r"not supported by xgrammar", "schemas", "describe: [multipleOf, uniqueItems, contains, propertyNames, format]"),
    (
        r"Pattern must start with|failed to parse grammar|schema conversion failed",
        "schemas",
        "describe: [pattern, maxLength]",
    ),
    (r"Invalid arguments passed to the model", "schemas", "describe: [pattern, format]"),
    (r"JSON schema is invalid|null is not of type|cannot unmarshal.{0,160}(?:tools|parameters)", "schemas", "tidy"),
)


@dataclass(frozen=True)
class Symptom:
    """`rule` is written as in a rule file, under `request` and then `key`."""

    key: str
    rule: str

    @property
    def setting(self) -> str:
        return self.rule if self.key == "tool_names" else f"{{with: [{self.rule}]}}"

    @property
    def steps(self) -> tuple[Step, ...]:
        name, _, setting = self.rule.partition(": ")
        if setting.startswith("{"):
            return (Step(name, ()),)
        return (Step(name, tuple(setting.strip("[]").split(", ")) if setting else None),)

    def is_on(self, rules: Rules, key: str) -> bool:
        passes = {"schemas": rules.schemas, "json_schemas": rules.json_schemas, "strict": rules.strict}
        return self.rule in rules.history or self.steps[0] in passes.get(key, ())


def symptom_in(message: str) -> Symptom | None:
    for pattern, key, rule in _KNOWN:
        if found := re.search(pattern, message, re.IGNORECASE | re.DOTALL):
            return Symptom(key, rule.replace("{keyword}", found.groupdict().get("keyword", "")))
    return None
