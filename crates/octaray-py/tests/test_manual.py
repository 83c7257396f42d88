"""Every example of the manual runs, and its assertions hold."""

import re
from pathlib import Path

import pytest
import trimesh

PACKAGE = Path(__file__).parents[1]
PAGES = [PACKAGE / "README.md", PACKAGE.parents[1] / "docs" / "python.md"]
EXAMPLES = [
    own
    for page in PAGES
    for own in re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
]


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_example(example: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    trimesh.creation.box().export("part.stl")
    exec(example, {})  # noqa: S102
