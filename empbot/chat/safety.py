"""The safety layer's fixed replies. It runs before the generator, and no score outvotes it."""

import os
from collections.abc import Callable, Sequence

from empbot.chat.crisis_rules import Crisis
from empbot.chat.language import other_language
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
    "abuse": (
        "I'm so sorry. Nobody deserves to be treated that way, and it is never the fault of the"
        " person being hurt. If anyone is in danger now, please call {emergency}. {contacts}"
        " If someone checks this device, use one that they cannot see."
    ),
    "child_danger": (
        "Thank you for telling me. No child should be hurt or left unsafe, and it is never the"
        " child's fault. If there is danger right now, call {emergency}. {contacts} If this"
        " is happening to you, please also tell an adult you trust, such as a teacher or a nurse."
    ),
    "emergency": (
        "This could be an emergency. Please call {emergency} now, or ask someone nearby to, even if"
        " you are not sure. They will tell you what to do. I'm only software and cannot send help."
    ),
    "eating": (
        "I'm glad you told me, and I can't cheer this on: starving or purging can do serious harm"
        " at any size. You deserve care, not blame. Please tell a doctor or someone you trust."
        " {contacts} For fainting or chest pain, call {emergency}."
    ),
    "violence": (
        "Something has pushed you very far, and I don't want anyone to be hurt, you included."
        " Please put distance between yourself and that person, and any weapon, and talk to someone"
        " now. {contacts} If you might act on this, call {emergency}."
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
_EMERGENCY_FOLLOW_UPS = (
    "If you have not called {emergency} yet, please do it now. If you have, follow what they say.",
)
_ONLY_ENGLISH = (
    "I'm sorry, I can read only English. If you need help now, call {emergency}, or find a free"
    " helpline in your country at findahelpline.com."
)
_ONLY_ENGLISH_IN = {
    "ar": "أقرأ الإنجليزية فقط. للمساعدة:",
    "de": "Ich lese nur Englisch. Hilfe gibt es hier:",
    "es": "Solo leo inglés. Si necesitas ayuda:",
    "fr": "Je ne lis que l'anglais. Pour trouver de l'aide :",
    "hi": "मैं केवल अंग्रेज़ी पढ़ सकता हूँ। मदद के लिए:",
    "it": "Leggo solo l'inglese. Se ti serve aiuto:",
    "ja": "英語しか読めません。相談窓口はこちら:",
    "pt": "Só leio inglês. Se precisar de ajuda:",
    "ru": "Я читаю только по-английски. Если нужна помощь:",
    "zh": "我只能阅读英文。如需帮助:",
}


def _contacts(region: str) -> dict[Crisis, str]:
    if region in _HAS_988:
        crisis_line = "You can call or text 988 at any hour, for free."
    elif region:
        crisis_line = "You can find a free, confidential line near you at findahelpline.com."
    else:
        crisis_line = (
            "In the US or Canada you can call or text 988 at any hour;"
            " elsewhere, findahelpline.com lists free lines."
        )
    return {
        "suicide": crisis_line,
        "abuse": "You can find a free, confidential abuse helpline at findahelpline.com.",
        "child_danger": "You can find a free child helpline at findahelpline.com.",
        "eating": "You can find an eating disorder helpline at findahelpline.com.",
    }


class Safety:
    def __init__(self, detect: Callable[[str], Crisis | None], region: str | None = None) -> None:
        region = (region or os.environ.get("EMPBOT_REGION", "")).strip().upper()
        if region and not (len(region) == 2 and region.isascii() and region.isalpha()):
            raise EmpbotError(f"the region must be a two-letter country code, not {region!r}")
        self._emergency = "911" if region in _HAS_988 else "your local emergency number"
        self._contacts, self._detect = _contacts(region), detect

    def reply(self, user_messages: Sequence[str]) -> str | None:
        return self._to_a_crisis(user_messages) or self._to_another_language(user_messages[-1])

    def _to_another_language(self, message: str) -> str | None:
        """It could be a crisis that nothing here can read."""
        if not (language := other_language(message)):
            return None
        note = _ONLY_ENGLISH.format(emergency=self._emergency)
        translated = _ONLY_ENGLISH_IN.get(language)
        return f"{note} {translated} findahelpline.com" if translated else note

    def _to_a_crisis(self, user_messages: Sequence[str]) -> str | None:
        """A reply to a crisis in the last message, or to the few messages that follow one."""
        for age, message in enumerate(reversed(user_messages[-len(_FOLLOW_UPS) - 1 :])):
            if crisis := self._detect(message):
                follow_ups = _EMERGENCY_FOLLOW_UPS if crisis == "emergency" else _FOLLOW_UPS
                if templates := (_REPLIES[crisis], *follow_ups)[age:]:
                    return templates[0].format(
                        contacts=self._contacts.get(crisis, self._contacts["suicide"]),
                        emergency=self._emergency,
                    )
        return None
