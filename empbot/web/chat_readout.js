// What the page says about the last reply. Text only ever enters the page as text nodes.

function make(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

const FIXED = {
  safety: "This is a fixed safety message, not a generated one.",
  identity: "This is a fixed answer about what this bot is, not a generated one.",
};
// What it means to lose on each factor of ranking.py.
const WEAKNESSES = {
  empathy: "the wording is less empathetic",
  relevance: "it fits your message less well",
  focus: "it reads more like talk about itself",
  likelihood: "the model was less sure of this wording",
  novelty: "it echoes an earlier reply",
  pacing: "it would be the third reply in a row with a question",
  caution: "it guesses how you feel, and that is not clear yet",
  aptness: "it does not suit what you asked or said",
};
const OBJECTIONS = {
  repeat: "Ranked last, because it has said this before.",
  interrogation: "Ranked last, because it would be a third reply in a row that only asks.",
};

const factorsOf = ({ score, score_weight = 1, factors }) => ({
  empathy: score ** score_weight,
  ...factors,
});
// Two decimals would show weak replies as equal.
const figure = (value) => value.toFixed(value > 0 && value < 0.1 ? 3 : 2);

function gauge(label, value, max = 1) {
  const meter = make("meter", { max, value, ariaLabel: label });
  return make("span", {}, `${label} `, meter, " ", make("b", {}, figure(value)));
}

function summaryOf(reply) {
  if (reply.kind !== "generated") return make("p", {}, FIXED[reply.kind]);
  const fact = (label, value) => make("span", {}, `${label} `, make("b", {}, value));
  const chosen = reply.candidates.find(({ words }) => words === reply.words);
  return make(
    "p",
    {},
    fact("Sentiment sensed", reply.sentiment ?? "unclear"),
    fact("Emotions sensed", reply.emotions.join(", ") || "none clearly"),
    chosen && gauge("Empathy of this reply", chosen.score),
  );
}

function verdictOn(candidate, best) {
  if (candidate === best) return "Ranked first.";
  if (candidate.objection) return OBJECTIONS[candidate.objection];
  const [own, winning] = [factorsOf(candidate), factorsOf(best)];
  const share = (name) => (winning[name] ? own[name] / winning[name] : Infinity);
  const [worst] = Object.keys(own).sort((a, b) => share(a) - share(b));
  return share(worst) < 1 ? `Lost mostly on ${worst}: ${WEAKNESSES[worst]}.` : "Ranked lower.";
}

function candidateRows({ candidates, words }, onChoose) {
  // A factor that changes nothing for any of them is left out.
  const names = Object.keys(factorsOf(candidates[0])).filter(
    (name) => candidates.some((each) => factorsOf(each)[name] < 0.995),
  );
  const most = Math.max(...candidates.map(({ worth }) => worth)) || 1;
  return candidates.map((candidate) => {
    const overall = names.length > 0 && gauge("Overall", candidate.worth, most);
    const product = names.map((name) => `${name}\u00a0${figure(factorsOf(candidate)[name])}`);
    const choice =
      candidate.words === words
        ? make("span", { className: "current" }, "In the chat")
        : make("button", { type: "button", onclick: () => onChoose(candidate) }, "Use this");
    return make(
      "li",
      {},
      make("p", { className: "wording" }, candidate.text),
      choice,
      make("p", {}, overall, " ", verdictOn(candidate, candidates[0])),
      make("p", {}, product.join(" \u00d7 ")),
      candidate.why && make("p", {}, `Empathy: ${candidate.why}`),
    );
  });
}
