"""No modules import each other in a circle, even lazily or for types, but for the rules of `symex`."""

import grimp

from heapwright.forms.flow import components


def test_only_the_mutually_recursive_rules_of_symex_form_a_cycle(monkeypatch, request):
    monkeypatch.syspath_prepend(request.config.rootpath / "src")
    graph = grimp.build_graph("heapwright", cache_dir=None)
    imports = {module: set(graph.find_modules_directly_imported_by(module)) for module in graph.modules}
    in_cycles = [module for component in components(imports) if len(component) > 1 for module in component]
    assert {module.rpartition(".")[0] for module in in_cycles} == {"heapwright.engines.symex"}
