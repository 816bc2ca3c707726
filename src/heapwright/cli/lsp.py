"""`heapwright lsp`."""

from __future__ import annotations

import signal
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

    # The server has nothing to tidy, and to unwind it would wait for the thread that reads its input.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
    return serve()
