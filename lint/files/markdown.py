"""Markdown files, whose tree is their YAML front matter."""

import ast
import re

from opus_migrate.lint.files.yaml_file import YamlSource

_FRONT_MATTER = re.compile(r"---[ \t]*[\r\n].*?(?<=[\r\n])(?=---[ \t]*(?:[\r\n]|\Z))", re.DOTALL)
_FIRST_FIELD = re.compile(r"---\s+(?:#[^\r\n]*\s+)*+[^\s:]+[ \t]*:")
# Claude Code takes `description: Use it when: ...` as text, and writes such agents itself.
_PROSE = re.compile(r"(?<![^\r\n])([\w-]+: +)(\w[^\r\n#]*: [^\r\n]*)")


class MarkdownSource(YamlSource):
    def parse(self) -> ast.expr:
        match = _FRONT_MATTER.match(self.text)
        if not match or not _FIRST_FIELD.match(match[0]):  # Prose may start with a rule, too.
            return self.parse_yaml("")
        root = self.parse_yaml(_PROSE.sub(lambda line: line[1] + "x" * len(line[2]), match[0]))
        masked = {line.start(2) for line in _PROSE.finditer(match[0])}
        for node in ast.iter_child_nodes(root):
            if isinstance(node, ast.Constant) and self.bounds(node)[0] in masked:
                node.value = self.code(node).rstrip()
        return root
