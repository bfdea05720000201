"""Every target by name, and one case of it by seed."""

from random import Random

from tests.fuzz import exchanges, framers, scanner, schemas, values, work

TARGETS = {
    "framers": framers.any_bytes,
    "frames": framers.written_frames,
    "values": values.written_values,
    "damaged-values": values.damaged_values,
    "scanner": scanner.any_text,
    "decoys": scanner.calls_among_decoys,
    "schemas": schemas.any_schema,
    "walker": schemas.planted_subschemas,
    "checker": schemas.against_jsonschema,
    "replies": exchanges.sound_replies,
    "damaged-replies": exchanges.damaged_replies,
    "requests": exchanges.damaged_requests,
    "work": work.repeated_text,
}


def run(target, seed):
    TARGETS[target](Random(f"{target} {seed}"))
