import pytest

from heapwright.engines.graph.export import gxl
from heapwright.forms.grammars import drawn


@pytest.fixture
def grammar(tmp_path):
    """Writes a `.gps` folder. A rule is its text, or that with its properties."""

    def write(start, control="", settings="", types="", **rules):
        folder = tmp_path / "model.gps"
        texts = {"start.gst": gxl(drawn(start), "start", "graph"), "system.properties": f"{settings}\n"}
        if control:
            texts["control.gcp"] = control
            texts["system.properties"] += "controlProgram=control\n"
        if types:
            texts["type.gty"] = gxl(drawn(types), "type", "type")
            texts["system.properties"] += "typeGraph=type\n"
        for name, rule in rules.items():
            text, properties = (rule, {}) if isinstance(rule, str) else rule
            texts[name.replace("__", "/") + ".gpr"] = gxl(drawn(text, **properties), name, "rule")
        for name, text in texts.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        return folder

    return write
