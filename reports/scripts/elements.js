// The page's data, and the helpers that put it on screen. Text only ever becomes text nodes.
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const present = (children) => children.flat(Infinity).filter(Boolean);

function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.className = classes.join(" ");
  node.append(...present(children));
  return node;
}

function link(href, ...children) {
  return Object.assign(element("a", children), { href });
}

function say(key, values = {}) {
  return data.words.page[key].replace(/\{(\w+)\}/g, (_, name) => values[name].toLocaleString("en"));
}

// Our own codes, such as a failure type, in the report's language.
const named = (code) => (Object.hasOwn(data.words.values, code) ? data.words.values[code] : code);
const pill = (text, tone = "muted") => element(`span.pill.${tone}`, text);
const codePill = (code) => pill(named(code), data.tones[code]);
const note = (text) => text && element("p.note", text);
const item = (label, ...content) => element("div.item", label, element("div", content));

// JSON text with spaces and without escapes. It is never parsed whole, which would round long numbers.
function readable(text) {
  if (!/^[[{]/.test(text)) return text;
  return text.replace(/"(?:\\[^]|[^"\\])*"?|[,:]\s*/g, (token) => {
    if (token[0] !== '"') return `${token[0]} `;
    try {
      return JSON.stringify(JSON.parse(token));
    } catch {
      return token;
    }
  });
}

function runName(run) {
  return present([run.sample_id, run.variant && say("variant", run), data.has_trials && say("trial", run)]).join(" · ");
}
