"""Run a lesson in this process, and ask its recording what happened."""

import re
from importlib import import_module

from ecstep import World, diagnose, record
from ecstep import events as ev
from ecstep.analysis.traffic import Traffic
from ecstep.ecs.editor import Editor
from ecstep.server.sources.settings import parse_edits


def module_of(lesson):
    return import_module(f"ecstep.server.teaching.lessons.{lesson.replace('-', '_')}")


def without_glossary_links(markdown):
    return re.sub(r"\[(`[^`]*`|[^][]*)\]\(#[\w-]*\)", r"\1", " ".join(markdown.split()))


class Played:
    def __init__(self, name, frames=3, commands="staged", hierarchy="childof", edits="", **parameters):
        self.world = World(commands, hierarchy)
        self.recording = record(self.world)
        editor = Editor(self.world, parse_edits(edits))
        module_of(name).scene(self.world, **parameters)
        editor.edit_after(0)
        while self.recording.outline.last_frame < frames:
            self.world.progress()
        self.names = self.recording.catalog

    def _span(self, frame):
        sections = self.recording.outline.of_frames(frame, frame)
        return sections[0].first, sections[-1].stop

    def events(self, frame, kind):
        """Those of the frame, and of what the scene does after it."""
        return [event for event in self.recording.events(*self._span(frame)) if isinstance(event, kind)]

    def who(self, frame, kind):
        return [self.names.entity(event.entity) for event in self.events(frame, kind)]

    def callbacks(self, frame, system):
        started = self.events(frame, ev.CallbackStarted)
        return [event.count for event in started if self.names.system(event.system) == system]

    def observed(self, frame):
        """Each run of an observer or hook, as its name and its entity."""
        started = self.events(frame, ev.ObserverStarted)
        return [(self.names.system(event.system), self.names.entity(event.entity)) for event in started]

    def slices(self, frame, system):
        """Each callback of the system, as its worker and its number of rows."""
        started = self.events(frame, ev.CallbackStarted)
        return [(event.stage, event.count) for event in started if self.names.system(event.system) == system]

    def findings(self):
        return [found.kind for found in diagnose(self.recording)]

    def state(self, frame):
        return self.recording.state_at(self._span(frame)[1] - 1)

    def values(self, frame, component, field=None):
        storage = self.state(frame).storage
        kind = storage.registry.by_name[component]
        having = [e for e in self.names.names if storage.index.is_alive(e) and storage.has(e, kind.id)]
        field = field or next(iter(kind.fields), None)
        return {self.names.entity(e): storage.read(e, kind.id).get(field) for e in having}

    def traffic(self, frame, system):
        sections = self.recording.outline.of_frames(frame, frame)
        return Traffic(self.recording, next(one for one in sections if one.key == system))

    def sizes(self, frame):
        return {self.names.type(table.id): table.count for table in self.state(frame).tables}
