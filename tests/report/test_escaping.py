import io
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from rich.console import Console

from svmopt.report import escaping, figures

AWKWARD = [
    "<script>alert(1)</script>",
    "a|b *c* _d_ `e` [f](g) ![h](i) &amp; ~~j~~",
    "# 1. title",
    "1. item",
    "- item",
    r"$\frac$ 100% {x} \input",
    "[bold red]x[/]",
    "_hidden",
    "[1, 2](x) [1, 2]: y in [1.5, 2e-3].",
]


@pytest.mark.parametrize("text", AWKWARD)
def test_markdown_shows_the_text_itself(text):
    opening, inline, _ = MarkdownIt("gfm-like", {"linkify": False}).parse(escaping.markdown(text))
    assert opening.type == "paragraph_open"
    assert [(token.type, token.content) for token in inline.children] == [("text", text)]


@pytest.mark.parametrize("text", AWKWARD)
def test_the_terminal_shows_the_text_itself(text):
    console = Console(file=io.StringIO(), width=200)
    console.print(escaping.terminal(text))
    assert console.file.getvalue() == text + "\n"


def test_a_legend_shows_the_text_itself():
    def draw(figure):
        axes = figure.subplots()
        for text in AWKWARD:
            axes.plot([0, 1], label=escaping.plot_label(text, 60))
        axes.legend()

    shown = "".join(ElementTree.fromstring(figures.svg(draw)).itertext())
    assert all(text in shown for text in AWKWARD)


def test_markdown_leaves_plain_text_alone_but_makes_no_link_or_emoji():
    assert escaping.markdown("cvxpy:scs in [1, 2.5].") == "cvxpy:scs in [1, 2.5]."
    assert escaping.markdown("a://b :tada:") == r"a\://b \:tada:"


def test_control_characters_are_spelled_out():
    assert escaping.printable("a\x1b[2J\nb\u202e") == r"a\x1b[2J\nb\u202e"


def test_latex_is_ascii_without_active_characters():
    assert escaping.latex("5% é_\\x 猫") == r"5\% \'{e}\_\textbackslash{}x {[}U+732B{]}"


def test_a_spreadsheet_runs_no_formula_and_keeps_numbers():
    cells = ["=1+1", " @x", "-a", "plain", -1.5]
    assert list(map(escaping.spreadsheet_cell, cells)) == ["'=1+1", "' @x", "'-a", "plain", -1.5]
