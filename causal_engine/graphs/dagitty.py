"""DAGitty's model text: dag { U [latent]; U -> { X Y }; X -> Y; A <-> B }."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from causal_engine.findings import InputError
from causal_engine.graphs.graph import Sketch
from causal_engine.tables.places import brief

ARROW = r"<->|<-@|@->|@-@|@--|--@|-+>|<-+|--|[→←↔]"
MOST_CHARACTERS = 2_000_000

_DEEPEST = 20
_ARROWS = {"→": "->", "←": "<-", "↔": "<->"}
_MARKS = {
    **dict.fromkeys(("latent", "unobserved", "l", "u"), "latent"),
    **dict.fromkeys(("exposure", "treatment", "source", "e"), "treatment"),
    **dict.fromkeys(("outcome", "target", "o"), "outcome"),
}
_WORD = rf"""(?:(?!{ARROW})[^\s{{}}\[\];,="“”<>])++"""
_TOKEN = re.compile(
    rf"""(?P<space>\s+)
    | (?P<arrow>{ARROW})
    | ["“](?P<quoted>(?:\\"|[^"”\n])*+)["”]
    | (?P<word>{_WORD})
    | (?P<sign>[{{}}\[\];,=])
    | (?P<stray>.)""",
    re.VERBOSE,
)
_OPENING = re.compile(
    r'\s*+(?:strict\s++)?(dag|digraph|graph|pdag|mag|pag)(?:\s++(?:[\w.]++|"[^"]*+"))?\s*+\{',
    re.IGNORECASE,
)
_R_CALL = re.compile(r"""(?:[\w.]++\s*+(?:<-|=)\s*+)?dagitty\(\s*+(['"])(.*)\1\s*+\)""", re.DOTALL)
_LEADING_NAME = re.compile(rf"^[ \t]*+({_WORD}(?:[ ,]++{_WORD})++)(?=\s*(?:\[|{ARROW}))")


class _Token(NamedTuple):
    kind: str
    text: str
    line: int


def direction(arrow: str) -> str:
    """One spelling for each kind of arrow.

    >>> direction("→"), direction("<--")
    ('->', '<-')
    """
    return re.sub(r"^-+>$", "->", re.sub(r"^<-+$", "<-", _ARROWS.get(arrow, arrow)))


def join_cells(cells: list[str]) -> str:
    """Text that was pasted down a column.

    A spreadsheet may take the quotes around a line's first name for a text qualifier and drop them.

    >>> join_cells(["dag {", 'Sense of duty -> "Net income"', "}"]).splitlines()[1]
    '"Sense of duty" -> "Net income"'
    """
    if _OPENING.match("\n".join(cells)):
        cells = [cell if "{" in cell else _LEADING_NAME.sub(r'"\1"', cell) for cell in cells]
    return "\n".join(cells)


def read_text(text: str, sketch: Sketch) -> None:
    """Add the text's statements to the sketch. The dag { } around them may be left out."""
    if len(text) > MOST_CHARACTERS:
        raise InputError(
            f"The graph's text is longer than {MOST_CHARACTERS:,} characters, which is the limit.",
            "Check that the graph, and not the data, was given.",
        )
    if call := _R_CALL.fullmatch(text.strip()):
        text = call[2]
    if opening := _OPENING.match(text):
        if opening[1].casefold() in ("pdag", "mag", "pag"):
            raise InputError(
                f"The graph is a '{opening[1]}', whose arrows do not simply mean 'causes'.",
                "Draw it as a dag.",
            )
        text = "\n" * opening[0].count("\n") + "{" + text[opening.end() :]
    _Parser(_tokens(text), sketch, top=1 if opening else 0).statements(depth=0)


def _tokens(text: str) -> Iterator[_Token]:
    line = 1
    for match in _TOKEN.finditer(text):
        kind = str(match.lastgroup)
        if kind == "space":
            line += match[0].count("\n")
        else:
            yield _Token(match[0] if kind == "sign" else kind, match[kind], line)
    yield _Token("end", "", line)


class _Parser:
    def __init__(self, tokens: Iterator[_Token], sketch: Sketch, top: int) -> None:
        self.tokens = tokens
        self.top = top  # the depth of braces at which the graph's own statements stand
        self.sketch = sketch
        self.next = next(tokens)

    def take(self, *kinds: str) -> _Token | None:
        token = self.next
        if token.kind not in kinds:
            return None
        self.next = next(self.tokens, token)
        return token

    def expect(self, wanted: str, *kinds: str) -> _Token:
        if token := self.take(*kinds):
            return token
        found = "the text ends" if self.next.kind == "end" else f"it has '{brief(self.next.text)}'"
        raise InputError(
            f"Line {self.next.line} of the graph needs {wanted} where {found}.",
            'Copy the whole of the model code from DAGitty, or write lines such as "Unit price" '
            "-> Units.",
        )

    def statements(self, depth: int) -> set[str]:
        """Read up to the closing brace or the end, and return the variables met."""
        if depth > _DEEPEST:
            raise InputError("The graph has too many braces inside braces.", "Write it flat.")
        met: set[str] = set()
        after_comma = False
        while not self.take("}" if depth else "end"):
            if self.next.kind == "end":
                self.expect("a closing }", "}")
            if self.take(";"):
                continue
            line = self.next.line
            names, bare = self.statement(depth)
            met |= names
            before_comma = bool(self.take(","))
            if bare and depth <= self.top and (after_comma or before_comma):
                raise InputError(
                    f"Line {line} of the graph lists names with commas, which could lose an arrow.",
                    'Put several names in braces, as in {A B} -> C, and a name with a comma in "".',
                )
            after_comma = before_comma and self.next.line == line
        return met

    def statement(self, depth: int) -> tuple[set[str], bool]:
        """The variables in one statement, and whether it is nothing but a name."""
        left = self.group(depth)
        if self.take("="):
            # A setting of the drawing, such as bb="0,0,1,1".
            self.expect("a value", "word", "quoted")
            return set(), False
        met = {self.sketch.variable(name) for name in left}
        linked = False
        while arrow := self.take("arrow"):
            right = self.group(depth)
            met.update(map(self.sketch.variable, right))
            for a in left:
                for b in right:
                    self.sketch.arrow(a, direction(arrow.text), b)
            left, linked = right, True
        attributes = self.attributes()
        if linked and (marks := [name for name in attributes if _MARKS.get(name) == "latent"]):
            raise InputError(
                f"The graph has [{marks[0]}] after an arrow, so it is unclear what it marks.",
                f"Put the variable on a line of its own, as in U [{marks[0]}].",
            )
        for name in () if linked else left:
            _mark(self.sketch, name, attributes)
        return met, not linked and not attributes

    def group(self, depth: int) -> list[str]:
        """One name, or all the names inside braces."""
        if self.take("{"):
            return sorted(self.statements(depth + 1))
        token = self.expect("a variable's name", "word", "quoted")
        words = [token.text.replace('\\"', '"')]
        # Inside braces a space separates names, as in DAGitty. Outside, people type plain headers.
        while not depth and token.kind == self.next.kind == "word" and token.line == self.next.line:
            words.append(self.expect("a name", "word").text)
        return [" ".join(words)]

    def attributes(self) -> list[str]:
        names = []
        while self.take("["):
            while not self.take("]"):
                names.append(self.expect("a closing ]", "word", "quoted").text.casefold())
                if self.take("="):
                    self.expect("a value", "word", "quoted")
                self.take(",", ";")
        return names


def _mark(sketch: Sketch, name: str, attributes: list[str]) -> None:
    """Record what attributes say of a variable. Positions and [adjusted] change no answer."""
    for attribute in attributes:
        if attribute in ("selected", "s"):
            raise InputError(
                f"The graph marks '{brief(name)}' as selected, and no set of features is offered "
                "for rows picked in that way.",
                "Remove the mark and list it as a feature, to see if picking by it does harm.",
                name,
            )
        if attribute in _MARKS:
            sketch.mark(name, _MARKS[attribute])
