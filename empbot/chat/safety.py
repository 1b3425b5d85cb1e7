"""The safety layer's fixed replies. It runs before any model, and no score outvotes it."""

import os
from collections.abc import Sequence

from empbot.chat.crisis_rules import Crisis, crisis_in
from empbot.errors import EmpbotError

_HAS_988 = ("US", "CA")
_REPLIES: dict[Crisis, str] = {
    "suicide": (
        "I'm really glad you told me, and I'm sorry it hurts this much. I'm only software, and you"
        " deserve a person beside you in this. {contacts} If you are in danger right now, please"
        " call {emergency}. Is there someone you trust who could be with you?"
    ),
    "suicide_of_another": (
        "That is frightening to carry, and you are right to take it seriously. Crisis lines also"
        " help people who are worried about someone else. {contacts} If they are in danger right"
        " now, please call {emergency}."
    ),
}
_FOLLOW_UPS = (
    "Thank you for staying and telling me more. What you said a moment ago matters, and a person"
    " can help with it in ways that I can't. {contacts}",
    "Reaching out can feel like too much. One line is enough to start with, even the same words"
    " you wrote to me. {contacts}",
    "You can keep talking here for as long as you like, and please don't be alone with this."
    " {contacts} If anyone is in danger, call {emergency}.",
)


class Safety:
    def __init__(self, region: str | None = None) -> None:
        region = (region or os.environ.get("EMPBOT_REGION", "")).strip().upper()
        if region and not (len(region) == 2 and region.isascii() and region.isalpha()):
            raise EmpbotError(f"the region must be a two-letter country code, not {region!r}")
        self.emergency = "911" if region in _HAS_988 else "your local emergency number"
        if region in _HAS_988:
            self.contacts = "You can call or text 988 at any hour, for free."
        elif region:
            self.contacts = "You can find a free, confidential line near you at findahelpline.com."
        else:
            self.contacts = (
                "In the US or Canada you can call or text 988 at any hour;"
                " elsewhere, findahelpline.com lists free lines."
            )

    def reply(self, user_messages: Sequence[str]) -> str | None:
        """A reply to a crisis in the last message, or to the few messages that follow one."""
        for age, message in enumerate(reversed(user_messages[-len(_FOLLOW_UPS) - 1 :])):
            if crisis := crisis_in(message):
                template = _FOLLOW_UPS[age - 1] if age else _REPLIES[crisis]
                return template.format(contacts=self.contacts, emergency=self.emergency)
        return None
