// The chat's controls, and its requests. One reply is asked for at a time, oldest message first.

const SAMPLINGS = 3; // How often Retry asks before it gives up on a new wording.
const RESEND_MILLISECONDS = 3000;
const DELAYS = {
  unreachable: "The server cannot be reached. Your chat is safe here, and this will keep trying.",
  busy: "The server is busy. Your chat is safe here, and this will keep trying.",
};

class Refusal extends Error {}

// The server's answer, or the `delay` if it is worth asking again.
async function post(messages, model, signal) {
  try {
    const response = await fetch("page/reply", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ messages, model }),
      signal,
    });
    if (response.ok) return { answer: await response.json() };
    if ([429, 503].includes(response.status)) return { delay: DELAYS.busy };
    if ([502, 504].includes(response.status)) return { delay: DELAYS.unreachable };
    if (response.status === 401) throw new Refusal("Reload the page and type the key again.");
    const cause = (await response.json().catch(() => null))?.error?.message;
    throw new Refusal(`No reply came${cause ? `: ${cause}` : ""}. Press Retry, Edit or Undo.`);
  } catch (error) {
    if (error instanceof Refusal) throw error;
    return { delay: DELAYS.unreachable };
  }
}

function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "text/plain;charset=utf-8" }));
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

function startChat(root, mostCharacters) {
  const chat = new ChatHistory();
  const view = new ChatView(root, chat, choose);
  const { box, find } = view;
  const picker = new ModelPicker(find);
  const hasKeyboard = matchMedia("(pointer: fine)").matches;
  let request = null;

  function show(note = "") {
    const isLost = !chat.store() && chat.last;
    const warning = isLost ? "This browser will not keep the chat if you reload; press Save." : "";
    view.draw(request?.exchange, note || warning);
  }

  function cancel() {
    request?.controller.abort();
    request = null;
  }

  async function answerFor(exchange, signal) {
    for (;;) {
      const { answer, delay } = await post(chat.messagesFor(exchange), picker.picked, signal);
      signal.throwIfAborted();
      if (answer) return answer;
      show(delay);
      await new Promise((resolve) => setTimeout(resolve, RESEND_MILLISECONDS));
    }
  }

  async function ask(exchange) {
    cancel();
    request = { exchange, controller: new AbortController() };
    const { signal } = request.controller;
    show();
    try {
      let isNew = false;
      for (let count = 0; count < SAMPLINGS && !isNew; count++) {
        isNew = chat.answer(exchange, await answerFor(exchange, signal));
      }
      request = null;
      // A phone's keyboard would cover the numbers to call.
      if (exchange.reply.kind === "safety" && !hasKeyboard && !chat.draft) box.blur();
      carryOn(isNew ? "" : "It has no other reply. Try saying more, or edit your message.");
    } catch (error) {
      if (signal.aborted) return;
      request = null;
      show(error.message);
    }
  }

  // After any change: drops a request that no longer applies, and makes the next one.
  function carryOn(note) {
    if (request && request.exchange !== (chat.unanswered ?? chat.last)) cancel();
    if (!request && chat.unanswered) ask(chat.unanswered);
    else show(note);
  }

  function choose(candidate) {
    cancel();
    chat.choose(chat.last, candidate);
    show();
    view.log.focus();
  }

  function send(event) {
    event.preventDefault();
    const length = [...chat.draft].length;
    if (!chat.draft.trim()) return show("Type a message first.");
    if (length > mostCharacters) {
      const [has, most] = [length, mostCharacters].map((count) => count.toLocaleString("en"));
      return show(`That is ${has} characters, and a message can have ${most}. Send it in parts.`);
    }
    chat.sendDraft();
    carryOn();
    box.focus();
  }

  function on(selector, action) {
    find(selector).addEventListener("click", ({ target }) => {
      if (!target.matches("button") || target.ariaDisabled === "true") return;
      action(target);
      if (hasKeyboard) box.focus({ preventScroll: true });
    });
  }

  function change(selector, action) {
    on(selector, (button) => {
      action(button);
      carryOn();
    });
  }

  find("#message").addEventListener("submit", send);
  box.addEventListener("input", () => {
    chat.draft = box.value;
    chat.store();
    view.drawBox();
  });
  box.addEventListener("keydown", (event) => {
    // Enter also ends a word in an input method, which Safari marks only by its key code.
    const isComposing = event.isComposing || event.keyCode === 229;
    if (event.key === "Enter" && !event.shiftKey && !isComposing) send(event);
  });
  on("#retry", () => ask(chat.unanswered ?? chat.last));
  on("#save", () => download("empbot-chat.txt", chat.transcript()));
  change("#openers", (button) => chat.add(button.textContent));
  change("#edit", () => {
    chat.startEditing();
    box.focus();
  });
  change("#cancel-edit", () => chat.stopEditing());
  change("#undo", () => (chat.last ? chat.undo() : chat.restore()));
  change("#clear", () => chat.clear());
  change("#restore", () => chat.restore());
  change("#forget", () => (chat.removed = []));

  carryOn();
  if (hasKeyboard) box.focus({ preventScroll: true });
}
