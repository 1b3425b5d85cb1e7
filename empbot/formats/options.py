"""What a user may say about how to read a file."""

from dataclasses import dataclass

from empbot.errors import EmpbotError

FORMATS = ("csv", "tsv", "xlsx", "json", "jsonl", "ed", "transcript", "vtt", "srt", "whatsapp")


@dataclass(frozen=True)
class ReadOptions:
    """Whatever is left out is found from the file's content."""

    format: str | None = None
    helper: tuple[str, ...] = ()
    sheet: str | None = None
    id_column: str | None = None
    context_column: str | None = None
    reply_column: str | None = None
    speaker_column: str | None = None
    text_column: str | None = None
    skip_bad_rows: bool = False

    def __post_init__(self) -> None:
        if self.format is not None and self.format not in FORMATS:
            raise EmpbotError(f"unknown format {self.format!r}; use one of {', '.join(FORMATS)}")
        if self.speaker_column and (self.reply_column or self.context_column):
            raise EmpbotError(
                "--speaker-column is for a row per turn, and --context-column and --reply-column"
                " for a row per pair; give one kind"
            )

    @property
    def named_columns(self) -> list[str]:
        pair = (self.context_column, self.reply_column)
        return [*filter(None, (self.id_column, *pair, self.speaker_column, self.text_column))]


AUTOMATIC = ReadOptions()
