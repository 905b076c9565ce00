// Text from the user or the knowledge base enters the page only as text nodes.

const samples = {
  English: "Jeff Bezos founded Amazon near Seattle as an online bookshop.",
  Français: "Marie Curie a quitté Varsovie pour étudier à Paris.",
  العربية: "ولد نجيب محفوظ في القاهرة على ضفاف النيل.",
  日本語: "任天堂は京都に本社があり、アムステルダムでも人気がある。",
};
const listedCandidates = 5;
// The least chance of being a name at which the server, too, reports a span that it does not link.
const likelyName = 0.5;

const $ = (id) => document.getElementById(id);

// The mentions are those at a threshold of 0. Overlaps go to the higher score, so the
// links at any other threshold are among them, and the slider needs no new request.
let text = "";
let mentions = [];
let threshold = null;
let opened = null;
let underWay = null;
// The mention of each <mark>.
let marks = new Map();

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

async function post(request, signal) {
  const headers = { "Content-Type": "application/json" };
  const token = $("token").value.trim();
  if (token) headers.Authorization = `Bearer ${token}`;
  const response = await fetch("v1/link", { method: "POST", headers, body: JSON.stringify(request), signal });
  if (response.ok) return response.json();
  if (response.status === 401) {
    $("token").focus();
    throw new Error(token ? "The server does not accept this token." : "This server needs a token. Enter it above.");
  }
  const problem = await response.json().catch(() => ({})); // A proxy may have answered.
  throw new Error(`The server answered ${response.status}: ${problem.detail ?? response.statusText}`);
}

async function link() {
  underWay?.abort();
  const { signal } = (underWay = new AbortController());
  const sent = { text: $("text").value, lang: $("lang").value.trim() };
  $("form").ariaBusy = true;
  $("error").hidden = true;
  try {
    threshold ??= (await post({ documents: [] }, signal)).threshold;
    const began = performance.now();
    const answer = await post({ documents: [sent], threshold: 0, nil: true, candidates: listedCandidates, offsets: "utf16" }, signal);
    const { degraded } = answer.documents[0];
    [text, mentions, opened] = [sent.text, answer.documents[0].mentions, null];
    $("provenance").textContent = `${Math.round(performance.now() - began)} ms · revision ${answer.revision}` +
      (degraded ? ` · no answer from ${degraded.join(", ")}` : "");
    $("result").hidden = false;
    showText();
  } catch (error) {
    if (signal.aborted) return;
    $("error").textContent = error instanceof TypeError ? `The request could not be sent: ${error.message}` : error.message;
    $("error").hidden = false;
    $("result").hidden = true;
    openMention(null);
  }
  $("form").ariaBusy = false;
}

const isLinked = (mention) => mention.entity !== null && mention.score >= threshold;

function showText() {
  const shown = mentions.filter((mention) => isLinked(mention) || mention.mentionScore >= likelyName);
  const pieces = document.createDocumentFragment();
  let end = 0;
  marks = new Map();
  for (const mention of shown) {
    // A <button> is a box of its own, which would break a line's direction and the joining of its letters.
    const mark = element("mark", {
      className: isLinked(mention) ? "linked" : "", title: isLinked(mention) ? mention.label : "",
      role: "button", tabIndex: marks.size === 0 ? 0 : -1, ariaExpanded: false,
    }, text.slice(mention.start, mention.end));
    marks.set(mark, mention);
    pieces.append(text.slice(end, mention.start), mark);
    end = mention.end;
  }
  $("marked").replaceChildren(pieces, text.slice(end));
  const linked = shown.filter(isLinked).length;
  $("summary").textContent = shown.length === 0 ? "No names found" : `${linked} of ${shown.length} ${shown.length === 1 ? "name" : "names"} linked`;
  $("threshold").value = threshold;
  $("threshold-value").textContent = threshold.toFixed(2);
  openMention(shown.includes(opened) ? opened : null);
}

const markOf = (mention) => [...marks].find(([, own]) => own === mention)?.[0];

function openMention(mention) {
  markOf(opened)?.setAttribute("aria-expanded", false);
  markOf(mention)?.setAttribute("aria-expanded", true);
  opened = mention;
  $("detail").classList.toggle("idle", !mention);
  $("hint").hidden = Boolean(mention);
  $("mention").hidden = !mention;
  if (!mention) return;
  const candidates = mention.candidates ?? [];
  const verdict = isLinked(mention) ? "Linked" : candidates.length > 0 ? "Below the threshold" : "Not in the knowledge base";
  $("name").textContent = mention.text;
  $("verdict").textContent = `${verdict} · ${Math.round(100 * (mention.mentionScore ?? 0))}% likely to be a name`;
  $("candidates").replaceChildren(...candidates.map((candidate, rank) => candidateItem(candidate, rank === 0 && isLinked(mention))));
}

function candidateItem({ entity, label, description, url, types = [], sources, score }, won) {
  const name = /^https?:\/\//i.test(url ?? "") ? element("a", { href: url, target: "_blank", rel: "noreferrer" }) : element("span");
  Object.assign(name, { className: "label", dir: "auto", textContent: label || entity });
  const meter = element("div", { className: "meter" });
  meter.style.setProperty("--score", `${100 * score}%`);
  return element("li", { className: won ? "winner" : "" },
    element("div", { className: "bar" },
      element("span", {}, name, " ", element("bdi", { className: "small" }, entity)),
      element("span", { className: "number" }, score.toFixed(2))),
    meter,
    element("p", { className: "small", dir: "auto", hidden: !description }, description ?? ""),
    element("div", { className: "tags" },
      ...types.map((type) => element("bdi", { className: "type", title: "A type" }, type)),
      ...sources.map((source) => element("span", { title: "A source that proposed it" }, source))));
}

// The names are one stop for Tab, however many there are.
function focusMark(mark) {
  if (!mark) return;
  $("marked").querySelector("[tabindex='0']").tabIndex = -1;
  mark.tabIndex = 0;
  mark.focus();
}

function choose(mark) {
  if (!marks.has(mark)) return;
  focusMark(mark);
  openMention(marks.get(mark));
  mark.scrollIntoView({ block: "nearest" }); // On a phone, the candidates may have covered it.
}

function closeMention() {
  focusMark(markOf(opened));
  openMention(null);
}

for (const [name, sample] of Object.entries(samples)) {
  const onclick = () => {
    [$("text").value, $("lang").value] = [sample, ""];
    link();
  };
  $("samples").append(element("button", { type: "button", onclick }, name));
}
$("form").onsubmit = (event) => {
  event.preventDefault();
  link();
};
$("text").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) $("form").requestSubmit();
};
$("threshold").oninput = (event) => {
  threshold = event.target.valueAsNumber;
  showText();
};
$("marked").onclick = (event) => choose(event.target);
$("marked").onkeydown = (event) => {
  const { target, key } = event;
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const neighbour = { ArrowRight: "next", ArrowDown: "next", ArrowLeft: "previous", ArrowUp: "previous" }[key];
  if (neighbour) {
    (opened ? choose : focusMark)(target[`${neighbour}ElementSibling`]);
  } else if (key === "Enter" || key === " ") {
    choose(target);
  } else {
    return;
  }
  event.preventDefault();
};
$("close").onclick = closeMention;
document.onkeydown = (event) => {
  if (event.key === "Escape") closeMention();
};
