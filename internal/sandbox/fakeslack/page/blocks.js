// Renders Block Kit as DOM nodes. Nothing here parses HTML, so a message cannot inject any.

export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

const unescape = (text) => text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");

function date(seconds, zone) {
  const day = (when) => when.toLocaleDateString("en-GB", { timeZone: zone, day: "numeric", month: "short" });
  const when = new Date(seconds * 1000);
  const nearby = { "-1": "yesterday", 0: "today", 1: "tomorrow" };
  const offset = Object.keys(nearby).find((days) => day(new Date(Date.now() + days * 864e5)) === day(when));
  return `${nearby[offset] ?? day(when)} at ${clock(when, zone)}`;
}

export const clock = (when, zone) => when.toLocaleTimeString("en-GB", { timeZone: zone, hour: "2-digit", minute: "2-digit" });

function special(inside, view) {
  const [target, label] = inside.split("|");
  const named = (list) => list.find((item) => item.id === target.slice(1))?.name ?? target.slice(1);
  if (target.startsWith("!date^")) return date(Number(target.split("^")[1]), view.me.zone);
  if (target[0] === "@") return element("span", target.slice(1) === view.me.id ? "mention me" : "mention", "@" + named(view.users));
  if (target[0] === "#") return element("span", "mention", "#" + named(view.channels));
  if (target[0] === "!") return element("span", "mention me", "@" + target.slice(1));
  return element("u", "", unescape(label ?? target));
}

function mrkdwn(text, view) {
  const nodes = [];
  let at = 0;
  for (const match of text.matchAll(/\n?```\n?([^]*?)\n?```\n?|`([^`\n]+)`|<([^<>]+)>|\*([^*\n]+)\*/g)) {
    const [all, block, code, angled, bold] = match;
    nodes.push(unescape(text.slice(at, match.index)));
    if (block !== undefined) nodes.push(element("pre", "", unescape(block)));
    else if (code) nodes.push(element("code", "", unescape(code)));
    else if (angled) nodes.push(special(angled, view));
    else nodes.push(element("b", "", ...mrkdwn(bold, view)));
    at = match.index + all.length;
  }
  return [...nodes, unescape(text.slice(at))];
}

const textOf = (text, view) => (text.type === "mrkdwn" ? mrkdwn(text.text, view) : [text.text]);

function controls(block, view) {
  const own = { name: block.block_id, required: !block.optional };
  const menu = (options) => options.map((option) => new Option(option.text.text, option.value));
  switch (block.element.type) {
    case "static_select":
      return [Object.assign(element("select", "", ...menu(block.element.options)), own)];
    case "users_select":
      return [Object.assign(element("select", "", ...view.people.map((user) => new Option("@" + user.name, user.id))), own)];
    case "checkboxes":
      return block.element.options.map((option) => element("span", "", Object.assign(element("input"), own, { type: "checkbox", value: option.value }), " " + option.text.text));
    case "external_select": {
      const list = Object.assign(element("select"), own, { size: 3 });
      const search = Object.assign(element("input"), { type: "search", placeholder: block.element.placeholder?.text ?? "", autocomplete: "off" });
      search.oninput = async () => {
        const typed = search.value;
        const options = await (await fetch("suggest?" + new URLSearchParams({ user: view.me.id, block: block.block_id, typed }))).json();
        if (typed !== search.value) return;
        list.replaceChildren(...menu(options));
        list.selectedIndex = typed ? 0 : -1;
      };
      search.oninput();
      return [search, list];
    }
    default:
      return [Object.assign(element("input"), own, { value: block.element.initial_value ?? "", autocomplete: "off" })];
  }
}

function chart(block) {
  const points = block.chart.series[0].data;
  const top = Math.max(1, ...points.map((point) => point.value));
  const bars = points.map((point) => {
    const bar = Object.assign(element("div", "", element("span", "", String(point.value))), { title: point.label });
    bar.style.height = `${(100 * point.value) / top}%`;
    return bar;
  });
  const ends = [points[0], points.at(-1)].map((point) => element("span", "", point.label));
  return element("figure", "chart", element("b", "", block.title), element("div", "bars", ...bars), element("div", "context", ...ends));
}

export function render(message, view, onClick) {
  const blocks = message.blocks ?? [{ type: "section", text: { type: "mrkdwn", text: message.text } }];
  return blocks.map((block) => {
    switch (block.type) {
      case "divider":
        return element("hr");
      case "data_visualization":
        return chart(block);
      case "header":
        return element("h3", "", block.text.text);
      case "context":
        return element("div", "context", ...block.elements.flatMap((text) => textOf(text, view)));
      case "input": {
        const wrong = element("span", "wrong");
        wrong.dataset.field = block.block_id;
        return element("label", "field", element("b", "", block.label.text), ...controls(block, view), wrong, element("span", "context", block.hint?.text ?? ""));
      }
      case "actions":
        return element("div", "actions", ...block.elements.map((button) => {
          const node = element("button", button.style, button.text.text);
          node.onclick = () => onClick(button.value);
          return node;
        }));
      default:
        return element("div", "section", ...[block.text ?? [], block.fields ?? []].flat().flatMap((text) => textOf(text, view)));
    }
  });
}
