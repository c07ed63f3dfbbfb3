"""Parses part of the standard library and keeps the syntax trees."""
import ast
import pathlib

sources = sorted(pathlib.Path(ast.__file__).parent.glob("*.py"))[:110]
trees = [ast.parse(source.read_bytes()) for source in sources]
print(sum(1 for tree in trees for _ in ast.walk(tree)))
