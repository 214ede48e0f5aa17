"""Parse the part of the flecs query language that ecstep supports, and refuse the rest by name."""

import re
from typing import Literal, NamedTuple, cast

from ..errors import EcsError
from ..events.ids import ANY, EVERY, NO_ID, ChildOf, Id, Kind
from ..events.registry import Registry
from ..events.terms import Access, Operator, Term
from ..storage.names import Names
from .spelling import LOOSE_NAME, spellings, unscoped

_TOKEN = re.compile(r"\|\||[=!~]=|//|/\*|[^\W\d](?:[\w.]*\w)?|[$#@]\w*|\d+|\S")
_LOOSE_TOKEN = re.compile(f"({LOOSE_NAME.pattern})|{_TOKEN.pattern}")
_ACCESS = ("default", "in", "out", "inout", "none", "filter")
_SEARCH_WORDS = ("self", "up", "cascade", "desc")
_UNSUPPORTED = {
    "$": "query variables ($). For a singleton, write its name alone",
    "#": "entity ids (#)",
    "{": "query scopes ({ })",
    "==": "equality operators",
    "!=": "equality operators",
    "~=": "name matching (~=)",
    "|": "id flags and the and|, or|, not| operators",
    "//": "comments",
    "/*": "comments",
    "*": "wildcards outside a pair's target",
    "_": "wildcards outside a pair's target",
}


class _Token(NamedTuple):
    text: str
    position: int
    is_loose_name: bool = False

    @property
    def is_name(self) -> bool:
        return self.is_loose_name or self.text[:1].isalpha() or (self.text[:1] == "_" and len(self.text) > 1)


class _Where(NamedTuple):
    """What stands in the brackets after an id."""

    is_empty: bool = False
    source: int = 0
    words: frozenset[str] = frozenset()
    along: Literal["IsA", "ChildOf"] = "ChildOf"


def parse(text: str, registry: Registry, names: Names) -> tuple[Term, ...]:
    if not isinstance(text, str):
        raise EcsError(f'A query is text, such as "Position, [in] Velocity", not {text!r}.')
    return _Parser(text, registry, names).query()


class _Parser:
    def __init__(self, text: str, registry: Registry, names: Names) -> None:
        self.text = text
        self.registry = registry
        self.names = names
        found = (_LOOSE_TOKEN if registry.imported else _TOKEN).finditer(text)
        self.tokens = [_Token(match[0], match.start(), bool(match.lastindex)) for match in found]
        self.at = 0

    def peek(self, ahead: int = 0) -> _Token:
        at = self.at + ahead
        return self.tokens[at] if at < len(self.tokens) else _Token("", len(self.text))

    def accept(self, text: str) -> bool:
        found = self.peek().text == text
        self.at += found
        return found

    def expect(self, text: str) -> None:
        if not self.accept(text):
            raise self.unexpected(f"'{text}'")

    def error(self, problem: str, token: _Token) -> EcsError:
        line = re.sub(r"\s", " ", self.text)
        pointer = " " * token.position + "^" * max(1, len(token.text))
        return EcsError(f"Bad query at position {token.position + 1}: {problem}\n    {line}\n    {pointer}")

    def unsupported(self, feature: str, token: _Token) -> EcsError:
        if self.registry.has_resources:
            return self.error(f"'{token.text}' has no meaning here.", token)
        return self.error(f"ecstep does not support flecs's {feature}.", token)

    def unexpected(self, wanted: str) -> EcsError:
        token = self.peek()
        if feature := _UNSUPPORTED.get(token.text) or (
            token.text[:1] in ("$", "#") and _UNSUPPORTED[token.text[0]]
        ):
            return self.unsupported(feature, token)
        found = f"'{token.text}'" if token.text else "the end"
        return self.error(f"expected {wanted}, but found {found}.", token)

    def query(self) -> tuple[Term, ...]:
        terms = []
        while self.tokens:
            start = self.peek()
            terms.append(self.term())
            if sum(term.cascade for term in terms) > 1:
                raise self.error("only one term can have cascade. Write up in the others.", start)
            if not self.peek().text:
                break
            self.expect(",")
        return tuple(terms)

    def term(self) -> Term:
        start = self.peek()
        access = self.access()
        operator: Operator = "not" if self.accept("!") else "optional" if self.accept("?") else "and"
        id_, where = self.id_and_source()
        ids = [id_]
        while self.peek().text == "||":
            self.at += 1
            id_, other = self.id_and_source()
            if operator != "and" or _Where() != where or where != other:
                raise self.error("|| cannot be combined with !, ? or (). Use plain names.", start)
            ids.append(id_)
        if where.is_empty:
            return Term(tuple(ids), access, operator, on_entity=False)
        if NO_ID in ids:
            raise self.unsupported(_UNSUPPORTED["*"], start)
        kinds = [self.registry.kinds[kind] for kind, _ in ids]
        source = where.source or (not where.words and max(kind.spec.singleton for kind in kinds)) or 0
        if source and len(ids) > 1:
            raise self.error("|| cannot be used with a singleton, which is no part of the rows.", start)
        is_inherited = any(kind.is_inherited for kind in kinds)
        if not where.words:
            return Term(tuple(ids), access, operator, not source, source, up="IsA" if is_inherited else "")
        if where.along == "IsA" and not is_inherited:
            remedy = 'Declare it with on_instantiate="inherit"'
            raise self.error(
                f"no instance inherits {kinds[0].name}, so up IsA cannot find it. {remedy}.", start
            )
        up = where.along if where.words != {"self"} else ""
        return Term(
            tuple(ids), access, operator, own="self" in where.words, up=up, cascade="cascade" in where.words
        )

    def access(self) -> Access:
        if not self.accept("["):
            return "default"
        word = self.peek().text
        if word not in _ACCESS:
            raise self.unexpected("in, out, inout, none or filter")
        self.at += 1
        self.expect("]")
        return cast(Access, word)

    def id_and_source(self) -> tuple[Id, _Where]:
        """A pair with a source is written Likes(up, Bob), as in flecs, or (Likes, Bob)(up)."""
        token = self.peek()
        id_ = self.id()
        if not self.accept("("):
            return id_, _Where()
        where = self.where()
        if id_[1] and token.text != "(" and not where.is_empty:
            self.expect(",")
            id_ = id_[0], self.target(self.registry.kinds[id_[0]])
        self.expect(")")
        return id_, where

    def where(self) -> _Where:
        token = self.peek()
        if token.text == ")":
            return _Where(is_empty=True)
        if self.accept("$this"):
            return _Where()
        if re.split(r"[\s|]", token.text)[0] in _SEARCH_WORDS:
            return self.search()
        source = self.named_entity("self, up, cascade or an entity's name")
        if self.peek().text == "|":
            raise self.unsupported("traversal from a fixed source, as in Position(Game|up)", token)
        return _Where(source=source)

    def search(self) -> _Where:
        """This reads the text itself, since the tokens of a world from flecs may hold spaces and bars."""
        first = self.peek()
        while self.peek().text not in ("", ",", ")"):
            self.at += 1
        text = self.text[first.position : self.peek().position].strip()
        token = _Token(text, first.position)
        flags, _, along = re.sub(r"\s*\|\s*", "|", " ".join(text.split())).partition(" ")
        words, along = frozenset(flags.split("|")), unscoped(along)
        if "desc" in words:
            raise self.unsupported("descending order (desc)", token)
        if not words <= {*_SEARCH_WORDS} or (along and words == {"self"}):
            raise self.error(f"expected self, up, self|up or cascade, but found '{text}'.", token)
        kind = self.registry.by_name.get(along or "ChildOf")
        if kind and kind.spec.built_in == "IsA" and "cascade" not in words:
            return _Where(words=words, along="IsA")
        if kind and kind.spec.built_in == "ChildOf":
            return _Where(words=words)
        raise self.unsupported(
            f"traversal along {along}. Only ChildOf, and IsA with up, can be followed", token
        )

    def id(self) -> Id:
        if self.peek().text == "*" and self.peek(1).text == "(":
            self.at += 1
            return NO_ID
        is_pair = self.accept("(")
        token = self.peek()
        if is_pair and (tags := self.registry.imported.get(f"({token.text}, {self.peek(2).text})")):
            self.at += 3  # a pair that the import keeps as a tag, as it does (Identifier, Name)
            self.expect(")")
            return tags[0].id
        kind = self.kind(is_pair)
        if kind is None:
            if is_pair:
                self.expect(",")
                self.target(ChildOf)
                self.expect(")")
            return self.registry.depth, 0  # no entity has this id
        if not is_pair:
            if kind.is_relationship and self.peek().text != "(":
                raise self.error(
                    f"{kind.name} is a relationship. Write ({kind.name}, *) or name a target.", token
                )
            return (kind.index, EVERY) if kind.is_relationship else kind.id
        if self.registry.has_resources:
            raise self.error(f"write {kind.name} without brackets, or compare it with ==.", token)
        if not kind.is_relationship:
            raise self.error(f"{kind.name} is a {kind.spec.role}, and a pair needs a relationship.", token)
        self.expect(",")
        target = self.target(kind)
        self.expect(")")
        return kind.index, target

    def kind(self, is_pair: bool) -> Kind | None:
        """None for an entity of a world from flecs, which may serve as an id although nothing has it."""
        token = self.peek()
        if not token.is_name:
            raise self.unexpected(f"a {self.registry.sorts('component, tag or pair')}")
        self.at += 1
        if self.peek().text == "|":
            raise self.unsupported(_UNSUPPORTED["|"], token)
        known = self.registry.by_name
        if self.registry.imported:
            for name in spellings(token.text):
                if kinds := self.registry.imported.get(name):
                    return next((kind for kind in kinds if kind.is_relationship == is_pair), kinds[0])
                if unscoped(name) in known:
                    return known[unscoped(name)]
            if namesakes := sorted(path for path in known if path.endswith(f".{token.text}")):
                raise self.error(f"{token.text} is ambiguous. Write {' or '.join(namesakes)}.", token)
            if self.entity(token):
                if self.registry.has_resources:
                    problem = f"{token.text} is an entity, and no component. Write Name == {token.text}."
                    raise self.error(problem, token)
                return None
            if "|" in token.text:
                raise self.unsupported(_UNSUPPORTED["|"], token)
        if token.text not in known:
            if token.text.partition(".")[0] in known:
                raise self.unsupported("member queries, as in Position.x", token)
            hint = self.registry.suggestion(token.text, known) or self.remedy("Declare")
            sorts = self.registry.sorts("component, tag or relationship")
            raise self.error(f"{token.text} is not a {sorts}.{hint}", token)
        return known[token.text]

    def target(self, kind: Kind) -> int:
        token = self.peek()
        if self.accept("*") or self.accept("_"):
            return EVERY if token.text == "*" else ANY
        if kind.spec.built_in == "ParentDepth":
            if not re.fullmatch(r"@[1-9][0-9]{0,8}", token.text):
                raise self.unexpected("a depth such as @1")
            self.at += 1
            return int(token.text[1:])
        if kind.spec.built_in == "IsA" and (prefab := self.names.prefab_called(token.text)):
            self.at += 1
            return prefab
        return self.named_entity("an entity's name, * or _", scope=kind.spec.path)

    def named_entity(self, wanted: str, scope: str = "") -> int:
        token = self.peek()
        if not token.is_name and not (self.names.takes_numbers and token.text[:1] == "#"):
            raise self.unexpected(wanted)
        entity = self.entity(token, scope)
        if not entity:
            hint = self.names.hint(token.text) or self.remedy("Create")
            raise self.error(f"no entity is called {token.text}.{hint}", token)
        self.at += 1
        return entity

    def entity(self, token: _Token, scope: str = "") -> int:
        """An enum's constants may also be named within the `scope` of the enum."""
        try:
            if not self.registry.imported:
                return self.names.lookup(token.text)
            paths = [*spellings(token.text), f"{scope}.{token.text}"]
            found = next(filter(None, (self.names.lookup(path, prefer_root=True) for path in paths)), 0)
        except EcsError as ambiguous:
            raise self.error(ambiguous.problem, token) from None
        return found or (self.names.by_number(token.text) if token.text[0] == "#" else 0)

    def remedy(self, verb: str) -> str:
        return "" if self.registry.imported else f" {verb} it before the query."
