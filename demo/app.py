"""Hosts the chat, as on a Hugging Face Space. Gradio's usual variables set the address."""

import os

from empbot import Chatbot
from empbot.web.server import serve

if __name__ == "__main__":
    page = serve(Chatbot.load(), host=os.environ.get("GRADIO_SERVER_NAME", "127.0.0.1"))
    print(f"EmpBot is at {page.local_url}", flush=True)
    page.block_thread()
