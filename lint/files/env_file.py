"""`.env` files, read as python-dotenv reads them."""

import ast
import re

from opus_migrate.lint.files.data import DataSource, Entry

# A line that is no assignment is passed over, as the program that loads the file would do.
_ASSIGNMENT = re.compile(
    r"""(?<![^\r\n])[ \t]*+
    (?P<entry>
        (?:export[ \t]+)?(?P<key>'[^'\r\n]+'|[^=\#\s]++)[ \t]*=
        (?:[ \t]*(?P<quoted>"(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+')
          |(?:[ \t]++(?=[^\s\#]))?+(?!["'])(?P<bare>\S*+(?:[ \t]++[^\s\#]\S*+)*+))
    )""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPES = {
    "'": {"\\": "\\", "'": "'"},
    '"': dict(zip("\\'\"abfnrtv", "\\'\"\a\b\f\n\r\t\v", strict=True)),
}


def _unquote(token: str) -> str:
    escapes = _ESCAPES[token[0]]
    return re.sub(r"\\(.)", lambda match: escapes.get(match[1], match[0]), token[1:-1])


class EnvSource(DataSource):
    is_secret = True

    def parse(self) -> ast.expr:
        mapping = ast.Dict([], [])
        for match in _ASSIGNMENT.finditer(self.text):
            key = self.constant(match["key"].strip("'"), *match.span("key"))
            if match["quoted"]:
                value = self.constant(_unquote(match["quoted"]), *match.span("quoted"))
            else:
                value = self.constant(match["bare"], *match.span("bare"))
            self.add(
                mapping, key, value, Entry(match.start("entry"), match.end("key"), match.end())
            )
        return self.place(mapping, 0, len(self.text))
