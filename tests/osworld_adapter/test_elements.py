"""Trees in the form that OSWorld's own guest gives them."""

from osworld_adapter.elements import parse_elements

NAMESPACES = " ".join(
    f'xmlns:{prefix}="https://accessibility.ubuntu.example.org/ns/{name}"'
    for prefix, name in {"st": "state", "cp": "component", "attr": "attributes"}.items()
)
GTK = 'attr:toolkit="gtk"'


def node(tag, name, box, *content, more=""):
    place = f'cp:screencoord="{box[:2]}" cp:size="{box[2:]}"'
    return f'<{tag} name="{name}" st:enabled="true" {place} {more}>{"".join(content)}</{tag}>'


def parse(*nodes):
    return parse_elements(f"<desktop-frame {NAMESPACES}>{''.join(nodes)}</desktop-frame>", (1920, 1080))


def test_a_sheet_keeps_few_of_its_empty_cells_and_comes_last():
    texts = {"A1": "Units", "A2": "A2"}
    cells = [
        node(
            "table-cell",
            name := f"{letter}{row}",
            (80 * column, 20 * row, 80, 20),
            texts.get(name, ""),
            more='st:focused="true"' * (name == "F9"),
        )
        for row in range(1, 41)
        for column, letter in enumerate("ABCDEFGH")
    ]
    area = (0, 20, 640, 800)
    sheet = node("document-spreadsheet", "sales", area, node("table", "Sheet 1", area, *cells))
    elements = parse(sheet, node("push-button", "Save", (0, 0, 20, 20)))
    assert [element.name for element in elements[:3]] == ["sales", "Sheet 1", "Save"]
    assert [(cell.name, cell.text, cell.parent) for cell in elements[3:]] == [
        (name, texts.get(name, ""), 1) for name in ("A1", "B1", "A2", "B2", "A3", "F9")
    ]


def test_only_libreoffices_own_widgets_are_moved_and_its_hidden_menus_are_dropped():
    pane = node(
        "root-pane",
        "own",
        (0, 19, 800, 500),
        node("menu-bar", "", (0, 19, 800, 0), node("menu", "File", (0, 19, 35, 19))),
        node("push-button", "Bold", (300, 60, 30, 30)),
        node("panel", "", (4, 85, 200, 30), node("text", "Font", (4, 85, 170, 30), more=GTK), more=GTK),
    )
    elements = parse(node("panel", "", (0, 44, 800, 500), pane, more=GTK))
    assert {element.name: element.box[1] for element in elements} == {"own": 44, "Bold": 85, "Font": 85}
