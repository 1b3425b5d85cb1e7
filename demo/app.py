"""Hosts the demo, as on a Hugging Face Space. Gradio's usual variables set the address."""

import os

from empbot.cli.chat import demo

if __name__ == "__main__":
    port = os.getenv("GRADIO_SERVER_PORT")
    demo(
        host=os.getenv("GRADIO_SERVER_NAME", "127.0.0.1"),
        port=int(port) if port else None,
        key=os.getenv("EMPBOT_KEY"),
        allow_host=os.getenv("EMPBOT_ALLOW_HOST", "").split(),
        allow_origin=os.getenv("EMPBOT_ALLOW_ORIGIN", "").split(),
        browser=False,
        model=os.getenv("EMPBOT_MODEL"),
    )
