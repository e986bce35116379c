"""What the accessibility tree says about real applications. Calc starts once, and each test gets a fork."""

import io

import pytest
import pytest_asyncio
from PIL import Image

from tests.osworld_adapter.desktops import SCREEN, desktops, do
from tests.osworld_adapter.tasks import command

pytestmark = [pytest.mark.heavy, pytest.mark.asyncio(loop_scope="module")]


def row(*cells, more=""):
    return f"<table:table-row {more}>{''.join(cells)}</table:table-row>"


def cell(text, more=""):
    return f'<table:table-cell office:value-type="string" {more}><text:p>{text}</text:p></table:table-cell>'


def gap(columns, kind="table-cell"):
    return f'<table:{kind} table:number-columns-repeated="{columns}"/>'


ROWS = (
    row(cell("Title", 'table:number-columns-spanned="3"'), gap(2, "covered-table-cell")),
    row(cell("Pears"), gap(1), cell("12")),
    row(cell("Hidden"), more='table:visibility="collapse"'),
    row(gap(9), cell(".")),
    row(gap(1), more='table:number-rows-repeated="199995"'),
    row(cell("Far"), cell("down")),
)
NAMESPACES = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
)
SHEET = (
    f'<?xml version="1.0"?><office:document {NAMESPACES} office:version="1.2" '
    'office:mimetype="application/vnd.oasis.opendocument.spreadsheet"><office:body><office:spreadsheet>'
    f"<table:table>{''.join(ROWS)}</table:table></office:spreadsheet></office:body></office:document>"
)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def original():
    async with desktops("fork") as start:
        desktop = await start(
            command(f"echo '{SHEET}' >sheet.fods"),
            # The document then takes over the Start Center's window, which LibreOffice does not maximize.
            command("soffice --norestore --nologo", "launch"),
            command("localc sheet.fods", "launch"),
        )
        yield desktop, await desktop.observe()


@pytest_asyncio.fixture(loop_scope="module")
async def start():
    async with desktops("fork") as start:
        yield start


@pytest_asyncio.fixture(loop_scope="module")
async def calc(start, original):
    return await start(fork=original[0])


def having(role, observation):
    return {element.name: element for element in observation.elements if element.role == role and element.box}


def texts(role, observation):
    return {name: element.text for name, element in having(role, observation).items() if element.text}


async def test_the_window_fills_the_screen(original):
    assert having("frame", original[1])["sheet.fods - LibreOffice Calc"].box == (0, 0, *SCREEN)


async def test_visible_cells_are_listed_with_the_empty_ones_next_to_them(original):
    _, first = original
    assert texts("table cell", first) == {"A1": "Title", "A2": "Pears", "C2": "12", "J4": "."}
    assert " ".join(having("table cell", first)) == "A1 D1 A2 B2 C2 D2 A4 C4 J4 K4 J5"


async def test_boxes_are_right_before_the_pointer_has_moved(original, calc):
    _, first = original
    x, y, width, height = having("table cell", first)["K4"].box
    picture = Image.open(io.BytesIO(first.screenshot.png)).convert("L")
    inside, with_lines = (picture.crop((x, y, x + width - n, y + height - n)).getcolors() for n in (1, 0))
    assert (len(inside), len(with_lines)) == (1, 2)

    after = await do(calc, f"pyautogui.click{having('table cell', first)['C2'].centre}")
    assert [name for name, cell in having("table cell", after).items() if "focused" in cell.states] == ["C2"]
    assert [element.box for element in after.elements] == [element.box for element in first.elements]
    assert [element.name for element in first.elements if element.box].count("File") == 1


async def test_cells_are_listed_in_frozen_and_scrolled_panes(calc):
    freeze = "pyautogui.press('down'); pyautogui.hotkey('alt', 'v'); pyautogui.press('r')"
    after = await do(calc, f"{freeze}; pyautogui.hotkey('ctrl', 'down')")
    assert [*texts("table cell", after).items()] == [("A1", "Title"), ("A200000", "Far"), ("B200000", "down")]


async def test_a_drop_down_list_in_libreoffice_has_its_label_and_its_present_value(calc):
    before = await do(calc, "pyautogui.hotkey('ctrl', '1')")
    assert texts("combo box", before) == {"Language": "Default - English (USA)"}
    choose = f"pyautogui.click{having('combo box', before)['Language'].centre}; pyautogui.write('Zulu\\n')"
    assert texts("combo box", await do(calc, choose)) == {"Language": "Zulu"}


async def test_a_gtk_combo_box_has_its_value(start):
    dialog = await do(await start(command("mousepad", "launch")), "pyautogui.hotkey('ctrl', 'shift', 's')")
    assert texts("combo box", dialog) == {"Encoding:": "Default (UTF-8)", "Text Files": "Text Files"}
