"""Derive a dialect from a model's chat template.

sources   where a template comes from, and how it is rendered; with sandbox
samples   the calls that are rendered, and the part of each rendering that the model would write
deriving  what stands around a call's name, keys and values, as the settings of a dialect
drafting  which of those settings read the samples back, and the file
"""


class CannotLearn(Exception):
    """Why no dialect comes of it."""
