"""Turn prompt files into prompts, with screens where the file asks for them."""

import asyncio
import functools
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import jinja2

from alpha.actions import Size
from alpha.actions.frame import Coordinates, Frame, Region
from alpha.models import describe
from alpha.models.chat import Part, Prompt
from alpha.models.generations import image_limit
from alpha.models.instructions import Instructions
from alpha.models.marks import Marks, marks
from alpha.models.memory import memory
from alpha.models.pictures import picture, within
from alpha.models.rings import Rings, rings_of
from alpha.models.settings import ModelSettings
from alpha.search.calls import Role
from alpha.search.records import Observation, Path, Proposal, Screenshot, Task
from alpha.search.together import together


@dataclass(frozen=True)
class Prompter:
    """Renders files from a package's `prompts` folder: what every call is told, and this call's request."""

    package: str
    system: str
    """The file with what every call is told."""
    request: str
    settings: ModelSettings
    role: Role
    instructions: Instructions | None = None
    """The part that a user can replace. It comes before `system`, which then holds the reply's format."""
    coordinates: Coordinates = "pixels"
    patch: int = 1
    max_images: int | None = None
    """In place of the role's setting."""
    points: bool = False
    """Whether a judge gives points on the last screen, as a policy does."""
    variables: Mapping[str, object] = field(default_factory=dict)
    """For every file, unless a call gives another value."""

    def frame(self, observation: Observation) -> Frame:
        """How the model's coordinates relate to this screen's."""
        return self._fit(observation.screenshot)

    async def prompt(self, task: Task, path: Path, frame: Frame | None = None, **variables: Any) -> Prompt:
        """The request about `path`. Its points are in `frame`, by default that of the path's last screen."""
        frame = frame or self.frame(path.observation)
        # Images stand in the text as tokens that no screen or model could guess.
        token = secrets.token_hex(8)
        wanted: list[tuple[Screenshot, Region | None, Marks, Rings]] = []

        def image(
            screenshot: Screenshot, region: Region | None = None, boxes: Marks = (), rings: Rings = ()
        ) -> str:
            wanted.append((screenshot, region, boxes, rings))
            return f"{token}{len(wanted) - 1}{token}"

        def screen(
            observation: Observation, since: Observation | None = None, clicks: Mapping[str, Proposal] = {}
        ) -> str:
            """A state, with a labelled ring where each of `clicks` lands.

            Beside an earlier one that the prompt has shown, only what is new is paid for.
            """
            if observation == since:
                return "(exactly the same screen)"
            views = []
            if self.settings.observation != "accessibility":
                views.append(image(observation.screenshot, rings=rings_of(clicks)))
            if self.settings.observation in ("accessibility", "both"):
                changes = describe.changes(since, observation, frame) if since else None
                views.append(changes or describe.elements(observation, frame))
            return "\n".join(views)

        def marked(observation: Observation) -> str:
            return f"{image(observation.screenshot, boxes=marks(observation))}\n{describe.marks(observation)}"

        variables |= {"task": task, "path": path, "image": image, "screen": screen, "marked": marked}
        text = self.text(self.request, frame, **variables)
        pictures = await together(picture(each[0], self._fit(each[0]), *each[1:]) for each in wanted)
        parts: list[Part] = [
            pictures[int(piece)] if index % 2 else piece.strip()
            for index, piece in enumerate(re.split(rf"{token}(\d+){token}", text))
        ]
        if (most := self.max_images or self.settings.for_role(self.role).max_images) and len(pictures) > most:
            # A point means nothing on a tiled image, so the screen that is acted on keeps one of its own.
            alone = (self.points or self.role in ("policy", "grounder")) and most > 1
            parts = await asyncio.to_thread(within, parts, most, self._fit_size, last_alone=alone)
        system = self.text(self.system, frame)
        if self.instructions:
            own = await self.instructions.render(task, path, frame, variables.get("candidates", {}))
            system = f"{own}\n\n{system}"
        return Prompt(system, tuple(part for part in parts if part))

    def text(self, file: str, frame: Frame, **variables: object) -> str:
        """A file that holds no image."""
        # A run on screenshots alone may have read the tree for its own use. No model is told of that.
        widgets = self.settings.observation != "screenshot"
        variables["steps"] = functools.partial(describe.steps, frame=frame, widgets=widgets)
        variables |= {"outputs": describe.outputs, "notes": describe.notes}
        variables["proposed"] = functools.partial(describe.proposal, frame=frame)
        variables["elements"] = functools.partial(describe.elements, frame=frame)
        variables["changes"] = functools.partial(describe.changes, frame=frame)
        template = _templates(self.package).get_template(file)
        return template.render({**self.variables, **variables}, settings=self.settings, frame=frame).strip()

    def _fit(self, screenshot: Screenshot) -> Frame:
        return self._fit_size(screenshot.size, self.settings.image_size)

    def _fit_size(self, size: Size, longest: int) -> Frame:
        """Within the limits of all the role's models, which are shown the same images."""
        limits = [image_limit(spec.model) for spec in self.settings.all_for_role(self.role)]
        frames = (Frame.fit(size, side, self.coordinates, self.patch) for side in range(longest, 0, -1))
        return next(frame for frame in frames if all(limit.admits(frame.shown) for limit in limits))


def built_in(package: str, file: str) -> str:
    """Built-in instructions as one text, such as a user would write."""
    return _templates(package).get_template(file).render()


@functools.cache
def _templates(package: str) -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(package, "prompts"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        # An edit to a prompt must not reach a run that is under way.
        auto_reload=False,
    )
    templates.globals |= {"rings_of": rings_of, "memory": memory, "remembered": describe.remembered}
    templates.filters["quote"] = describe.quote
    return templates
