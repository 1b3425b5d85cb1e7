"""One pass over a user's file, in any format."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice

from empbot.conversation import Conversation, Turn, alternating
from empbot.errors import EmpbotError, listed
from empbot.formats import limits
from empbot.formats.casting import Casting
from empbot.formats.columns import (
    Layout,
    find_column,
    layout_of,
    recognised,
)
from empbot.formats.detection import detect
from empbot.formats.grid import is_blank
from empbot.formats.messages import message_list, message_utterances
from empbot.formats.options import ReadOptions
from empbot.formats.records import TABLES, table_rows
from empbot.formats.roles import is_spoken, known_role
from empbot.formats.rows import Ledger, Row, RowError, Say, say_nothing
from empbot.formats.source import Source
from empbot.formats.speech import Talk, Utterance, gathered, merged
from empbot.formats.subtitles import cue_lines
from empbot.formats.transcript import attributed, transcript_lines
from empbot.formats.turn_table import (
    TurnTable,
    cell_text,
    ed_utterance,
    emotion_of,
    row_utterance,
)
from empbot.formats.whatsapp import whatsapp_utterances

_NOTES_HELD = 200


@dataclass(frozen=True)
class Pair:
    """A row that stands alone: a reply, its context, or both."""

    id: str
    row: Row
    layout: Layout
    context: tuple[str, ...]
    reply: str | None
    """None for a blank cell."""

    @property
    def conversation(self) -> Conversation:
        reply = () if self.reply is None else (Turn("assistant", self.reply),)
        emotion = emotion_of(self.row, self.layout.emotion)
        return Conversation(self.id, (*alternating(self.context), *reply), emotion)


@dataclass(frozen=True)
class Dialogue:
    conversation: Conversation
    row: Row
    turn_rows: Sequence[Row]
    """The row at which each turn starts."""


class Reader:
    """Make a new one for each pass. Afterwards, `ledger` and `description` say how it went."""

    def __init__(self, source: Source, options: ReadOptions, say: Say = say_nothing) -> None:
        self.source, self.options = source, options
        self.ledger = Ledger(self._note, options.skip_bad_rows)
        self._say = say
        self._held_notes: list[str] | None = []
        self.format = options.format or detect(source, self._recognise)
        self._is_json = self.format in ("json", "jsonl")
        self._casting = Casting(options.helper)
        self._columns_used: dict[str, str | None] = {}
        self._person_speaks: bool | None = None

    def _note(self, message: str) -> None:
        """Notes wait for the first entry, so that a file that is refused gets just one line."""
        if self._held_notes is not None and len(self._held_notes) < _NOTES_HELD:
            self._held_notes.append(message)
        else:
            self._release_notes()
            self._say(message)

    def _release_notes(self) -> None:
        for message in self._held_notes or ():
            self._say(message)
        self._held_notes = None

    def _recognise(self, names: Sequence[str]) -> set[str]:
        return recognised(names, self.options) | ({*names} & {"messages"})

    @property
    def description(self) -> str:
        """What was found, so that a wrong reading shows at once."""
        parts = [f"{use}: {name!r}" for use, name in self._columns_used.items() if name]
        for label, role in (("helper", "assistant"), ("other speakers", "user")):
            if names := [name for name, cast in self._casting.seen.items() if cast == role]:
                parts.append(f"{label}: {listed(names, 8)}")
        return "; ".join([f"Read as {self.format}", *parts]) + "."

    def entries(self, *, need_replies: bool = True) -> Iterator[Pair | Dialogue]:
        for entry in self.uncast(need_replies=need_replies):
            if isinstance(entry, Pair):
                self._release_notes()
                yield entry
            elif (roles := self._casting.roles(entry)) is None:
                self.ledger.skip(entry.row, "conversation without that helper")
            else:
                turns, rows = merged(entry, roles)
                self._release_notes()
                yield Dialogue(Conversation(entry.id, turns, entry.emotion), entry.row, rows)
        self._casting.check_all_were_found(self.source.name)
        self._release_notes()

    def uncast(self, *, need_replies: bool = True) -> Iterator[Pair | Talk]:
        """The entries before any helper is chosen."""
        if self.format in TABLES:
            yield from self._table_entries(need_replies)
        else:
            yield self._whole_file()
        if not self.ledger.read:
            raise EmpbotError(f"{self.source.name} has no rows")

    def nothing_to(self, verb: str) -> EmpbotError:
        return EmpbotError(f"{self.source.name} has nothing to {verb} ({self.ledger.reasons})")

    def _whole_file(self) -> Talk:
        source, ledger = self.source, self.ledger
        source.check_size()
        if self.format == "whatsapp":
            said = whatsapp_utterances(source, ledger)
        else:
            if self.format == "transcript":
                stream = transcript_lines(source, ledger)
            else:
                stream = cue_lines(source, ledger, is_vtt=self.format == "vtt")
            lines = list(islice(stream, limits.UTTERANCES + 1))
            if len(lines) > limits.UTTERANCES:
                raise EmpbotError(f"{source.name} is over the limit of {limits.UTTERANCES:,} lines")
            said = attributed(lines, self.options.helper, ledger)
        utterances = gathered(self._spoken(said))
        if not utterances:
            raise EmpbotError(
                f"{source.name} names no speaker; start each turn with one, as in `Client: text`"
            )
        return Talk("1", utterances[0].row, utterances)

    def _spoken(self, utterances: Iterable[Utterance]) -> Iterator[Utterance]:
        for said in utterances:
            if not said.text:
                self.ledger.skip(said.row, "no text")
            elif not is_spoken(said.speaker):
                self.ledger.skip(said.row, "system message")
            else:
                yield said

    def _table_entries(self, need_replies: bool) -> Iterator[Pair | Talk]:
        with closing(TurnTable()) as turns:
            rows = table_rows(
                self.source, self.format, self.ledger, self._recognise, self.options.sheet
            )
            for row in rows:
                try:
                    if entry := self._entry(row, turns, need_replies):
                        yield entry
                except RowError as error:
                    self.ledger.reject(error)
            yield from turns.talks()

    def _entry(self, row: Row, turns: TurnTable, need_replies: bool) -> Pair | Talk | None:
        """A row that is one turn goes to `turns`."""
        options = self.options
        is_named = options.reply_column or options.text_column
        if self._is_json and not is_named and (name := message_list(row.fields)):
            return self._messages(row, name)
        layout = self._layout(row, need_replies)
        if layout.ed_position:
            said = ed_utterance(row, layout)
        elif layout.speaker:
            said = row_utterance(row, layout)
            self._casting.hint = f", or score every row with --reply-column {layout.text!r}"
        else:
            return self._pair(row, layout)
        for spoken in self._spoken([said]):
            turns.add(spoken, layout)
        return None

    def _messages(self, row: Row, name: str) -> Talk:
        if not isinstance(row.fields.get("emotion"), str | None):
            raise row.error('"emotion" must be text')
        wanted = [self.options.id_column] if self.options.id_column else ["id", "conversation_id"]
        given_id = cell_text(row, find_column([*row.fields], *wanted))
        # The list is not one of the user's columns: each of its replies would repeat it.
        rest = replace(row, fields={key: row.fields[key] for key in row.fields if key != name})
        said = gathered(replace(each, row=rest) for each in message_utterances(row, name))
        return Talk(given_id or row.default_id, rest, said, emotion_of(row, "emotion"))

    def _layout(self, row: Row, need_replies: bool) -> Layout:
        names = tuple(row.fields)
        layout = layout_of(names, self.options)
        missing = [name for name in self.options.named_columns if not find_column(names, name)]
        if missing or not (layout.reply or layout.text or (layout.context and not need_replies)):
            raise self._no_column(row, missing)
        if layout.person and not layout.speaker:
            if self._person_speaks is None:
                is_role = known_role(cell_text(row, layout.person))
                self._person_speaks = bool(self.options.helper or is_role)
            layout = replace(layout, speaker=layout.person) if self._person_speaks else layout
        if not self._columns_used:
            turn = ("conversation", "speaker", "text")
            uses = turn if layout.speaker else ("context", "reply", "text")
            self._columns_used = {use: getattr(layout, use) for use in uses}
        return layout

    def _no_column(self, row: Row, missing: Sequence[str]) -> EmpbotError:
        found = listed(row.fields)
        if missing:
            problem = f"no column {listed(missing)} among {found}"
        else:
            problem = (
                f'no "reply", "text" or "messages" among the columns {found}; name them with'
                " --reply-column and --context-column, or --speaker-column and --text-column"
            )
        # In JSON each row has its own fields. In a sheet it is no one row's fault.
        return row.error(problem) if self._is_json else EmpbotError(f"{row.source}: {problem}")

    def _pair(self, row: Row, layout: Layout) -> Pair:
        column = layout.reply or layout.text
        reply, context = (row.fields[name] if name else None for name in (column, layout.context))
        if not self._is_json:
            reply, context = (None if is_blank(cell) else str(cell) for cell in (reply, context))
        if not isinstance(reply, str | None):
            raise row.error(f'"{column}" must be text')
        texts = [] if context is None else context if isinstance(context, list) else [context]
        if not all(isinstance(text, str) for text in texts):
            raise row.error(f'"{layout.context}" must be text, or a list of texts')
        return Pair(cell_text(row, layout.id) or row.default_id, row, layout, tuple(texts), reply)
