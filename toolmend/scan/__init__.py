"""Text in; text and calls out. It knows no protocol. From the outside in:

scanner    when to read, and how much text may go out; with backlog and effort
judge      what each stretch of text is; with prose, quoting, reasoning, invented and doubts
mentions   whether a call is made or talked about; with lead and sentences
ledger     what was decided: the spans to cut, and the near misses
blocks     one block of markup: openers, bodies, closers
grammars   the four kinds of body
values     JSON and Python literals; with strings and escapes
cursor     the text so far, and NeedMore, by which all of the above wait for the rest
lexicon    the dialects' markers, arranged for look-up; with index, and names for the declared tools
"""
