"""The local policy and judge, on an application that does not exist."""

import pytest

from alpha import Observation, Path, Proposal, Reflection, Step, Task
from alpha.actions import Click, Done, Fail, Keys, Type
from alpha.policies.local.agenda import Clause, clauses
from alpha.policies.local.policy import LocalPolicy
from alpha.search.records import Element
from judges.local import LocalJudge
from tests import toy

MENUS = {"Garden": ["Water Plants", "Mow Lawn"], "Kitchen": ["Boil Kettle", "Add Recipe..."]}


def house(open=None, title="House"):
    elements = [Element(role="frame", name=title, states=("active",), box=(0, 0, 400, 300))]
    for column, (menu, items) in enumerate(MENUS.items()):
        states, parent = ("selected",) * (menu == open), len(elements)
        elements.append(
            Element(role="menu", name=menu, states=states, box=(column * 100, 0, 100, 20), parent=0)
        )
        for row, item in enumerate(items, 1):
            box = (column * 100, row * 20, 100, 20) if menu == open else None
            elements.append(Element(role="menu item", name=item, box=box, parent=parent))
    return Observation(screenshot=toy.screen(f"{open} {title}").screenshot, elements=tuple(elements))


def step(action, after):
    return Step(proposal=Proposal(actions=(action,)), observation=after)


START = Path(start=house())
KITCHEN = START.then([step(Click(at=(150, 10)), house("Kitchen"))])
BOILED = KITCHEN.then([step(Click(at=(150, 30)), house(title="Boiling"))])


def call(instruction, role="policy"):
    return toy.call(role, Task(id="t", domain="d", instruction=instruction))[0]


@pytest.fixture
def propose(resources):
    return lambda instruction, path, advice=None: LocalPolicy(resources()).propose(
        call(instruction), path, advice
    )


@pytest.fixture
def judge(resources):
    async def judge(instruction, path, *steps):
        verdicts = await LocalJudge(resources()).judge(call(instruction, "judge"), path, [[s] for s in steps])
        return [verdict.score for verdict in verdicts]

    return judge


def test_an_instruction_is_taken_clause_by_clause():
    assert clauses(
        "I'm hungry. Add a recipe \u201cFish and chips. Hot!\u201d, then boil the cook's kettle."
    ) == [
        Clause("Add a recipe", ("Fish and chips. Hot!",)),
        Clause("boil the cook's kettle"),
    ]


async def test_the_policy_opens_the_menu_that_holds_the_best_item_uses_it_and_stops(propose):
    actions = [(await propose("Get the kettle boiling.", path)).actions for path in (START, KITCHEN, BOILED)]
    assert actions == [(Click(at=(150, 10)),), (Click(at=(150, 30)),), (Done(),)]


async def test_the_policy_types_what_the_instruction_quotes(propose):
    dialog = Element(role="dialog", name="Add Recipe", states=("active",), box=(0, 0, 200, 100))
    field = Element(role="text", states=("editable", "focused"), box=(0, 0, 200, 20), parent=0)
    path = Path(start=Observation(screenshot=toy.screen("").screenshot, elements=(dialog, field)))
    proposal = await propose('Add the recipe "Żur".', path)
    assert proposal.actions == (Click(at=(100, 10)), Keys(keys=("ctrl", "a")), Type(text="Żur\n"))


async def test_the_policy_offers_to_give_up_when_feasibility_is_in_doubt(propose):
    assert (await propose("Fly.", START, Reflection(advice="Stuck.", infeasible=True))).ending == Fail()


async def test_the_judge_credits_a_click_only_if_it_changed_something(judge):
    click = Click(at=(150, 30))
    steps = (
        step(click, house(title="Boiling")),
        step(click, house("Kitchen")),
        step(Click(at=(150, 50)), house()),
    )
    worked, ignored, wrong = await judge("Boil the kettle.", KITCHEN, *steps)
    assert worked > 0.7 > max(ignored, wrong)


@pytest.mark.parametrize(
    ("instruction", "path", "ending", "credible"),
    [
        ("Boil the kettle.", BOILED, Done(), True),
        ("Boil the kettle.", KITCHEN, Done(), False),
        ("Boil the kettle and mow the lawn.", BOILED, Done(), False),
        ("Boil the kettle.", START, Fail(), False),
        ("Launch a rocket.", START, Fail(), False),
    ],
)
async def test_the_judge_weighs_an_ending_by_its_evidence(judge, instruction, path, ending, credible):
    [score] = await judge(instruction, path, step(ending, path.observation))
    assert (score >= 0.5) is credible


@pytest.mark.parametrize(
    ("instruction", "expected"),
    [
        ("Set the oven to 180.", [("Set the oven to", ("180",))]),
        ("Add a recipe called Fish Pie.", [("Add a recipe called", ("Fish Pie",))]),
        ('Rename pie.txt to "Tart".', [("Rename to", ("pie.txt", "Tart"))]),
        ("Please run make tea in the shell.", [("run in the shell", ("make tea",))]),
        ('In the shed, type "x" into open.txt', [("type into", ("x",))]),
        ("Mow the lawn instead of the path, water it.", [("Mow the lawn", ()), ("water it", ())]),
        ("The lawn is long. Mow it. Weeds must stay.", [("Mow it The lawn is long", ())]),
    ],
)
def test_values_need_no_quotes_and_remarks_ask_for_nothing(instruction, expected):
    assert clauses(instruction, title="~/open.txt - House") == expected


def window(*widgets, role="frame", states=()):
    """Each widget is a role, a name and any states. The nth is centred on (100, 40n + 10)."""
    elements = [Element(role=role, states=("active", *states), box=(0, 0, 900, 900))]
    for row, (kind, name, *own) in enumerate(widgets):
        elements.append(Element(role=kind, name=name, states=own, box=(0, row * 40, 200, 20), parent=0))
    return Observation(screenshot=toy.screen(str(elements)).screenshot, elements=tuple(elements))


def row(number):
    return Click(at=(100, number * 40 + 10))


async def test_a_paraphrase_completes_a_clause_but_only_a_close_fit_ends_the_search(judge):
    [loose] = await judge("Heat some water for tea.", BOILED, step(Done(), BOILED.observation))
    [close] = await judge("Boil the kettle.", BOILED, step(Done(), BOILED.observation))
    assert 0.5 < loose < 0.9 <= close


@pytest.mark.parametrize(("instruction", "number"), [("Turn on the lamp.", 0), ("Turn off the lamp.", 1)])
async def test_a_toggle_is_chosen_by_its_state(propose, instruction, number):
    lamps = window(("check box", "Lamp"), ("check box", "Lamp", "checked"))
    assert (await propose(instruction, Path(start=lamps))).actions == (row(number),)


async def test_a_compound_is_known_by_its_last_word(propose):
    shelf = window(("push button", "Stove"), ("push button", "Teapot"))
    assert (await propose("Fetch the pot.", Path(start=shelf))).actions == (row(1),)


@pytest.mark.parametrize("hiding_place", [("page tab", "Attic"), ("push button", "Settings...")])
async def test_tabs_and_settings_are_explored_when_nothing_in_sight_fits(propose, hiding_place):
    start = window(("page tab", "Hall", "selected"), hiding_place)
    assert (await propose("Boil the kettle.", Path(start=start))).actions == (row(1),)


async def test_a_path_does_not_go_back_for_another_tab(propose):
    attic = window(("page tab", "Hall"), ("page tab", "Attic", "selected"))
    path = Path(start=window(("page tab", "Hall", "selected"), ("page tab", "Attic")))
    assert (await propose("Boil the kettle.", path.then([step(row(1), attic)]))).ending == Fail()


async def test_a_spin_button_is_known_by_its_caption_and_clicked_clear_of_its_arrows(propose):
    form = window(("label", "Guests:"), ("label", "Oven temperature:"))
    spins = [
        Element(role="spin button", states=("editable",), box=(200, y, 100, 20), parent=0) for y in (0, 40)
    ]
    path = Path(start=form.model_copy(update={"elements": (*form.elements, *spins)}))
    proposal = await propose("Set the temperature to 180.", path)
    assert proposal.actions == (Click(at=(222, 50)), Keys(keys=("ctrl", "a")), Type(text="180\n"))


async def test_an_item_is_selected_then_acted_on_and_the_question_is_confirmed(propose):
    larder = ("directory pane", "Larder")
    screens = (
        window(larder, ("push button", "Discard"), ("statusbar", "pie.txt")),
        window(("push button", "Yes"), role="alert", states=("modal",)),
        window(larder),
    )
    path = Path(start=window(larder))
    for after in screens:
        path = path.then([Step(proposal=await propose("Discard pie.txt.", path), observation=after)])
    assert [each.proposal.actions for each in path.steps] == [
        (row(0), Type(text="pie.txt"), Keys(keys=("esc",))),
        (row(1),),
        (Keys(keys=("enter",)),),
    ]
    assert (await propose("Discard pie.txt.", path)).ending == Done()


async def test_a_button_that_asks_for_the_value_does_not_complete_the_clause(propose):
    question = window(("text", "", "editable", "focused"), role="dialog", states=("modal",))
    path = Path(start=window(("push button", "New Recipe"))).then([step(row(0), question)])
    assert (await propose("Start a new recipe called Stew.", path)).actions[-1] == Type(text="Stew\n")


async def test_a_dialog_that_is_left_open_is_closed_for_the_next_clause(propose):
    off, on = (window(("check box", "Lamp", *states), role="dialog") for states in ((), ("checked",)))
    path = Path(start=off).then([step(row(0), on)])
    assert (await propose("Turn on the lamp and boil the kettle.", path)).actions == (Keys(keys=("esc",)),)


async def test_a_button_in_a_dialog_that_was_open_already_asks_for_nothing(propose):
    off, on = (
        window(("check box", "Stew Pot", *states), role="dialog", states=("modal",))
        for states in ((), ("checked",))
    )
    path = Path(start=off).then([step(row(0), on)])
    assert (await propose('Tick "Stew Pot".', path)).actions == (Keys(keys=("enter",)),)
