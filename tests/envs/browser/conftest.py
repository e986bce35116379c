import pytest

from alpha import Config, parse_actions
from alpha.actions import Click
from alpha.models.marks import markable
from alpha.runs.tasks import select_tasks
from tests.envs.browser.site import Shop, write_task


@pytest.fixture
def shop():
    with Shop() as shop:
        yield shop


@pytest.fixture
def twin():
    """A second copy of the shop."""
    with Shop() as shop:
        yield shop


class Visit:
    """An environment, used by the names of its widgets."""

    def __init__(self, spec, environment):
        self.spec, self.environment, self.seen = spec, environment, None

    async def reset(self):
        await self.environment.reset()
        self.seen = await self.environment.observe()

    async def act(self, *actions):
        await self.environment.act(actions)
        self.seen = await self.environment.observe()

    async def do(self, script):
        await self.act(*parse_actions(script, screen=self.spec.screen))

    async def click(self, name):
        await self.act(Click(at=self[name].centre))

    def __getitem__(self, name):
        assert name in self.names
        return self.seen.elements[self.names.index(name)]

    @property
    def names(self):
        return [element.name for element in self.seen.elements]

    @property
    def marks(self):
        return [element.name for element in markable(self.seen).values()]

    @property
    def title(self):
        return self.seen.elements[0].name

    @property
    def bar(self):
        return "".join(element.name for element in self.seen.elements if element.role == "status bar")


@pytest.fixture
async def visit(tmp_path):
    """Opens an address or a suite's task."""
    visits = []

    async def visit(where, task=None, **settings):
        if where.startswith("http"):
            where = write_task(tmp_path / "web", where, **{"server_state": False, **(task or {})})
        _, backend, [spec] = select_tasks([where], Config(env="browser", **settings))
        visits.append(Visit(spec, backend.create(spec, accessibility=True)))
        await visits[-1].reset()
        return visits[-1]

    yield visit
    for each in visits:
        await each.environment.close()


@pytest.fixture
def show(shop, visit):
    """Opens a page with this body. The first call starts a browser, and the later ones reuse it."""
    pages = []

    async def show(body, task=None, **settings):
        shop.pages["/page"] = f"<!doctype html><body style='font: 16px sans-serif'>{body}"
        if pages:
            await pages[0].reset()
        else:
            pages.append(await visit(f"{shop.url}/page", task, **settings))
        return pages[0]

    return show
