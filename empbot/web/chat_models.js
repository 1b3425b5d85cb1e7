// The model picker. Until the user picks, the server's default answers, and that can change.

const POLL_MILLISECONDS = 3000;
const PICKED = "empbot-model";
const MODEL_TRAITS = { "chat-large": "follows a story better", chat: "faster" };

class ModelPicker {
  constructor(find) {
    Object.assign(this, { find, select: find("#model select") });
    try {
      this.picked = sessionStorage.getItem(PICKED) ?? undefined;
    } catch {} // A browser that keeps nothing forgets the choice on a reload.
    this.select.addEventListener("change", () => {
      this.picked = this.select.value;
      try {
        sessionStorage.setItem(PICKED, this.picked);
      } catch {}
    });
    this.#refresh();
  }

  async #refresh() {
    const served = await fetch("page/models")
      .then((response) => (response.ok ? response.json() : null))
      .catch(() => null);
    if (served) this.#draw(served);
    if (served?.more_to_come ?? true) setTimeout(() => this.#refresh(), POLL_MILLISECONDS);
  }

  #draw({ names, note }) {
    if (names.length !== this.select.length) {
      const label = (name) => (MODEL_TRAITS[name] ? `${name} (${MODEL_TRAITS[name]})` : name);
      this.select.replaceChildren(...names.map((name) => new Option(label(name), name)));
      this.select.value = names.includes(this.picked) ? this.picked : names[0];
    }
    this.find("#model label").hidden = names.length < 2;
    this.find("#model-note").textContent = note;
    this.find("#model").hidden = names.length < 2 && !note;
  }
}
