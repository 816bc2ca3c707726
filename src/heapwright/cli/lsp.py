"""`heapwright lsp`."""

from __future__ import annotations

from argparse import ArgumentParser

from heapwright.cli.arguments import bare_parser
from heapwright.extras import require

EXAMPLES = """example, for Neovim:
  vim.lsp.config("heapwright", { cmd = { "heapwright", "lsp" }, filetypes = { "c", "java", "viper" } })
  vim.lsp.enable("heapwright")
"""


def parser() -> ArgumentParser:
    made = bare_parser(
        "lsp", "Run the language server. Its settings come from the nearest heapwright.toml.", EXAMPLES
    )
    made.add_argument("--stdio", action="store_true", help="the only transport; some clients pass this")
    return made


def main(arguments: list[str]) -> int:
    parser().parse_args(arguments)
    require("editor")
    from heapwright.lsp.server import serve

    return serve()
