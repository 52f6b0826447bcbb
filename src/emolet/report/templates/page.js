// Shows one view and one question at a time, and explains names and terms. Without it, all stands in a row.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const views = all(".view");
const chooser = document.querySelector("#views select");
const tip = document.getElementById("tip");
const definitions = (root) =>
  all(".terms div", root).map((entry) => [entry.firstChild.textContent, entry.lastChild.textContent]);
const terms = definitions(document.getElementById("glossary"));
const explained = new Set();
let question = "";

// An address is #view or #view/question. A change of view keeps the question, for comparing datasets.
function show() {
  const [id, asked] = location.hash.slice(1).split("/");
  const view = views.find((one) => [one.id, encodeURI(one.id)].includes(id)) ?? views[0];
  const sections = all("section", view);
  question = asked ?? question;
  const section = sections.find((one) => one.id === `${view.id}/${question}`) ?? sections[0];
  for (const one of views) one.classList.toggle("away", one !== view);
  for (const one of sections) one.classList.toggle("away", one !== section);
  for (const link of all(".list a, .questions a")) {
    const isCurrent = [view.id, section.id].includes(link.getAttribute("href").slice(1));
    link.ariaCurrent = isCurrent ? "page" : null;
    if (isCurrent) link.scrollIntoView({ block: "nearest", inline: "center" });
  }
  // The history must lead back to the same question.
  if (!asked && id && section.id) history.replaceState(null, "", `#${section.id}`);
  chooser.value = view.id;
  document.title = `${view.dataset.title} · emolet report`;
  tip.hidden = true;
  if (!explained.has(section) && view.id !== "glossary") explain(view, section);
  explained.add(section);
  scrollTo(0, 0);
}

function explain(view, section) {
  const systems = new Map([...views, view].flatMap((one) => (one.id === "glossary" ? [] : definitions(one))));
  const meanings = new Map(terms.map(([term, text]) => [term.toLowerCase(), text]));
  const links = new Map(views.filter((one) => one !== view).map((one) => [one.dataset.title, one.id]));
  const either = (names) =>
    names.sort((a, b) => b.length - a.length).map((name) => name.replace(/[^\p{L}\d\s%'-]/gu, (sign) => `\\u{${sign.codePointAt(0).toString(16)}}`));
  const capitalised = terms.map(([term]) => term[0].toUpperCase() + term.slice(1));
  const names = either([...systems.keys(), ...links.keys(), ...terms.map(([term]) => term), ...capitalised]);
  const pattern = new RegExp(`(?<![\\p{L}\\d_-])(${names.join("|")})(s?)(?![\\p{L}\\d_-])`, "gu");
  // In prose, only a word's first use is marked.
  const seen = new Set();
  for (const block of all("p, li, .answer h3, .facts dt, figcaption > :first-child, .panels h4, th > span, td.name, td.prose, .verdict span", section)) {
    if (block.children.length || block.closest(".panels table")) continue;
    const inTable = block.matches("td, th > span, h4");
    const pieces = [];
    let end = 0;
    for (const { 0: words, 1: name, index } of block.textContent.matchAll(pattern)) {
      const isLink = links.has(name) && inTable;
      const meaning = systems.get(name) ?? meanings.get(name.toLowerCase());
      const isRepeat = seen.has(name.toLowerCase()) && !(block.matches("td.name, th > span, h4") && (systems.has(name) || !block.matches("td")));
      if (!isLink && (!meaning || isRepeat)) continue;
      seen.add(name.toLowerCase());
      const mark = document.createElement(isLink ? "a" : "dfn");
      Object.assign(mark, isLink ? { href: `#${links.get(name)}/ranking` } : { tabIndex: 0, meaning });
      mark.textContent = words;
      pieces.push(block.textContent.slice(end, index), mark);
      end = index + words.length;
    }
    block.replaceChildren(...pieces, block.textContent.slice(end));
  }
}

function point({ target }) {
  tip.hidden = !target.meaning;
  if (tip.hidden) return;
  tip.textContent = target.meaning;
  const word = target.getBoundingClientRect();
  const room = document.documentElement.clientWidth - tip.offsetWidth - 8;
  const fitsBelow = word.bottom + tip.offsetHeight + 6 < innerHeight;
  tip.style.left = `${scrollX + Math.max(8, Math.min(word.left, room))}px`;
  tip.style.top = `${scrollY + (fitsBelow ? word.bottom + 6 : word.top - tip.offsetHeight - 6)}px`;
}

for (const link of all('a[download][href="#"]')) link.href = link.closest("figure").querySelector("img").src;
chooser.addEventListener("change", () => (location.hash = chooser.value));
addEventListener("hashchange", show);
addEventListener("mouseover", point);
addEventListener("focusin", point);
addEventListener("keydown", ({ key }) => key === "Escape" && (tip.hidden = true));
addEventListener("beforeprint", () => {
  const folded = all("details:not([open])");
  for (const one of folded) one.open = true;
  addEventListener("afterprint", () => folded.forEach((one) => (one.open = false)), { once: true });
});
show();
