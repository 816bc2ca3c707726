"""The options that the verbs share, and their translation into `Options`."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace, RawDescriptionHelpFormatter

from heapwright.options import ENGINES, Options
from heapwright.project import settings
from heapwright.project.languages import LANGUAGES

_SWITCHES = {
    "--malloc-never-fails": "by default malloc may return NULL",
    "--check-overflow": "signed overflow is always a fault",
    "--check-termination": "a run that never ends is a fault",
    "--assume-externals": "a function with no body, model or contract frees nothing, and returns anything",
    "--assume-lemmas": "take ACSL lemmas as given",
    "--assume-shapes": "accept the contracts that are guessed from types",
    "--strict-api": "every fault that a client of a library can cause refutes it",
    "--show-invariants": "print the loop invariants that were found",
    "--show-contracts": "print what each function of a library was found to need and to give",
    "--show-proof": "print the separation logic proof, or where it stuck",
}
_SETTINGS = {
    "--function NAME": "check only this function",
    "--entry GLOB": "run each matching function as a main",
    "--property FILE.prp": "check just this SV-COMP property, under SV-COMP's rules",
    "--reproducer OUT": "write a program that shows the fault natively",
    "--witness OUT": "write an SV-COMP violation witness: .graphml, or .yml for format 2.0",
    "--emit LANGUAGE": "translate the input: viper (from Chalice or Scala) or gps (from C or Java)",
    "--output PATH": "where --emit and explore write",
    "--structures F.tvs": "the initial structures of a TVLA program",
    "--props F": "the settings of a TVLA program",
    "--start GRAPH": "the start graph of a Groove grammar",
    "--ctl F": "a CTL formula to check on a Groove grammar",
    "--ltl F": "an LTL formula to check on a Groove grammar",
    "--abstraction KIND": "height or predicate, for regular model checking",
}


def bare_parser(verb: str, description: str, examples: str) -> ArgumentParser:
    return ArgumentParser(
        prog=f"heapwright {verb}",
        description=description,
        epilog=examples,
        # To ask for the terminal's width would import three compression libraries.
        formatter_class=lambda prog: RawDescriptionHelpFormatter(prog, max_help_position=28, width=100),
    )


def parser_for(verb: str, description: str, examples: str) -> ArgumentParser:
    parser = bare_parser(verb, description, examples)
    parser.usage = "%(prog)s [options] PATH... [-- COMPILER-FLAGS]"
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="a file, a folder, or a compile_commands.json")
    add("--engine", choices=ENGINES, help="one engine alone (default: auto)")
    add("--timeout", type=_seconds, metavar="S", help="wall-clock limit for each input (default: 30)")
    add("--memory", type=_megabytes, metavar="SIZE", help="limit for each input, as 500M or 8G (default: 4G)")
    add("--jobs", type=_count, metavar="N", help="inputs in parallel (default: one for each core)")
    add("--language", choices=[language.name for language in LANGUAGES], help="overrides the file extension")
    add("-I", dest="includes", action="append", default=[], metavar="DIR", help="as for a C compiler")
    add("-D", dest="defines", action="append", default=[], metavar="NAME[=V]", help="as for a C compiler")
    add("--data-model", choices=("ILP32", "LP64"), help="default: the host's")
    add("--config", metavar="FILE", help="settings to use (default: the nearest heapwright.toml)")
    add("--no-config", action="store_true", help="read no heapwright.toml, and no database above the paths")
    for name, meaning in _SWITCHES.items():
        add(name, action="store_true", default=None, help=meaning)
    for spelling, meaning in _SETTINGS.items():
        name, placeholder = spelling.split()
        add(name, metavar=placeholder, help=meaning)
    return parser


def parse(parser: ArgumentParser, arguments: list[str]) -> tuple[Namespace, Options]:
    """The namespace also has the project's `settings`, which fill in what the arguments leave open."""
    split = arguments.index("--") if "--" in arguments else len(arguments)
    given = parser.parse_intermixed_args(arguments[:split])
    flags = [*(f"-I{folder}" for folder in given.includes), *(f"-D{macro}" for macro in given.defines)]
    if given.config:
        given.settings = settings.read(given.config)
    else:
        given.settings = (
            settings.Settings(looks_above=False) if given.no_config else settings.nearest(given.paths)
        )
    given.paths = given.paths or list(given.settings.paths)
    if not given.paths:
        parser.error(f"name a file or a folder, here or as `paths` in {settings.NAME}")
    base: Options = given.settings.options
    chosen = {name: value for name, value in vars(given).items() if name in Options._fields}
    options = base._replace(**{name: value for name, value in chosen.items() if value is not None})
    return given, options._replace(flags=(*base.flags, *flags, *arguments[split + 1 :]))


def _seconds(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal() or not 0 < float(text) < 1e8:
        raise ArgumentTypeError(f"{text!r} is not a positive number of seconds")
    return float(text)


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def _megabytes(text: str) -> int:
    if not settings.megabytes(text):
        raise ArgumentTypeError(f"{text!r} is not a size such as 500M or 8G")
    return settings.megabytes(text)
