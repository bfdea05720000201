"""Text in; text and calls out. It knows no protocol. From the outside in:

scanner    when to read, and how much text may go out; with buffer
states     what each stretch of text is; with prose, quoting, reasoning and fake_results
groups     whether the blocks that were found are lifted, by the table in mentions; with containers and sentences
edits      what was decided: the spans to cut, and the near misses
blocks     one block of markup: openers, bodies, closers
grammars   the kinds of body
values     JSON and Python literals; with strings
cursor     the text so far, and NeedMore, by which all of the above wait for the rest
markers    the dialects' markers, arranged for look-up; with index, and tool_names and spelling for the declared tools
"""
