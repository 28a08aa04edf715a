import { clock, element, render } from "./blocks.js";

const $ = (id) => document.getElementById(id);
const drawn = {}; // what each part was last drawn from, so that a poll does not steal a click or a selection
const read = {}; // how many messages each person has seen in each channel
const HOME = "home";
// Each browser tab keeps its own person and channel over a reload.
let userID = sessionStorage.user ?? localStorage.user;
let channelID = sessionStorage.channel ?? localStorage.channel;
let state, thread, shownPlace, offline;

function redraw(id, from, nodes) {
  const key = JSON.stringify(from);
  if (drawn[id] === key) return false;
  drawn[id] = key;
  $(id).replaceChildren(...nodes());
  return true;
}

function button(className, label, onclick) {
  return Object.assign(element("button", className, label), { type: "button", onclick });
}

async function act(action) {
  try {
    const answer = await fetch("act", { method: "POST", body: JSON.stringify({ user: userID, channel: channelID, ...action }) });
    $("error").textContent = answer.ok ? "" : await answer.text();
    return answer.ok;
  } catch {
    $("error").textContent = "That did not reach the sandbox. Try again.";
    return false;
  }
}

function goTo(user, channel) {
  [userID, channelID, thread] = [user, channel, undefined];
  for (const storage of [sessionStorage, localStorage]) Object.assign(storage, { user, channel });
  if (channel === HOME) act({ home: true });
  draw();
}

function replyIn(ts) {
  thread = ts;
  if (ts && !$("text").value) $("text").value = "@keda ";
  draw();
  $("text").focus();
}

const visible = (channel) => state.messages.filter((m) => m.channel === channel && (!m.onlyFor || m.onlyFor === userID));

function messageNode(message, all, view) {
  const notes = [clock(new Date(message.ts * 1000), view.me.zone)];
  if (message.onlyFor) notes.push("Only visible to you");
  else if (message.earlier) notes.push("edited");
  const node = element("div", message.onlyFor ? "message private" : "message",
    element("div", "meta", element("b", "", view.users.find((user) => user.id === message.from)?.name ?? "KEDA"), notes.join(" · ")),
    ...render(message, view, (value) => act({ ts: message.ts, value })));
  node.dataset.ts = message.ts;
  if (!message.onlyFor && !message.thread) node.firstChild.append(button("link", "Reply in thread", () => replyIn(message.ts)));
  const replies = all.filter((m) => m.thread === message.ts);
  if (replies.length) node.append(element("div", "thread", element("div", "message meta", "Thread"), ...replies.map((m) => messageNode(m, all, view))));
  return node;
}

function workloadNode(workload) {
  const node = element("div", "workload", element("b", "", workload.name), ...["count", "meta", "hold"].map((part) => element("span", part)));
  node.dataset.name = workload.name;
  node.append(...(workload.loads ?? []).map(loadNode));
  return node;
}

function loadNode({ source }) {
  const slider = Object.assign(element("input"), { type: "range", max: 300, step: 10, ariaLabel: "Load of " + source });
  const broken = Object.assign(element("input"), { type: "checkbox" });
  slider.onchange = broken.onchange = async ({ target }) => {
    await act({ workload: source, load: { value: Number(slider.value), broken: broken.checked } });
    target.blur();
  };
  return element("div", "load meta", element("output"), slider, element("label", "", broken, "source down"));
}

// Rows are updated in place, so that a poll does not take a slider out of someone's hand.
function drawWorkloads(workloads) {
  redraw("workloads", workloads.map((workload) => workload.name), () => workloads.map(workloadNode));
  workloads.forEach((workload, i) => {
    const node = $("workloads").children[i];
    const part = (selector) => node.querySelector(selector);
    node.classList.toggle("held", Boolean(workload.hold));
    part(".count").textContent = workload.replicas ?? "–";
    part(".meta").textContent = `${workload.kind} · ${workload.pods} Pod${workload.pods === 1 ? "" : "s"}`;
    part(".hold").textContent = workload.hold;
    node.querySelectorAll(".load").forEach((control, n) => {
      const load = workload.loads[n], slider = control.querySelector("[type=range]");
      if (!control.contains(document.activeElement)) {
        slider.value = load.value;
        control.querySelector("[type=checkbox]").checked = load.broken;
      }
      control.querySelector("output").textContent = `${load.label} ${slider.value}`;
    });
  });
}

function drawForm(form, view) {
  const nodes = () => (form ? [
    element("h2", "", form.title.text),
    ...render(form, view),
    element("div", "actions", button("", form.close?.text ?? "Cancel", () => $("dialog").requestClose()), element("button", "primary", form.submit.text)),
  ] : []);
  if (!form && $("dialog").open) {
    $("dialog").close();
    $("text").blur(); // Chromium hands the focus back, but leaves the caret in the form
    $("text").focus();
  }
  if (redraw("form", form?.blocks ?? null, nodes) && form) $("dialog").showModal();
  for (const wrong of $("form").querySelectorAll(".wrong")) wrong.textContent = form.errors?.[wrong.dataset.field] ?? "";
}

// What is being read stays where it is. The list follows new messages only if it was at its end.
function drawMessages(messages, view) {
  const list = $("messages");
  const moved = shownPlace !== userID + channelID;
  const atEnd = list.scrollHeight - list.scrollTop - list.clientHeight < 40;
  const top = list.scrollTop;
  const anchor = [...list.children].find((node) => node.offsetTop + node.offsetHeight > top);
  const offset = anchor && top - anchor.offsetTop;
  const home = state.homes[userID] ?? { blocks: [] };
  shownPlace = userID + channelID;
  if (channelID === HOME) {
    const nodes = () => [element("div", "message", ...render(home, view, (value) => act({ home: true, value })))];
    if (redraw("messages", [shownPlace, home], nodes)) list.scrollTop = 0; // the answer to a click is at the top
  } else if (redraw("messages", [shownPlace, messages], () => messages.filter((m) => !m.thread).map((m) => messageNode(m, messages, view)))) {
    const same = [...list.children].find((node) => node.dataset.ts === anchor?.dataset.ts);
    list.scrollTop = moved || atEnd ? list.scrollHeight : same ? same.offsetTop + offset : top;
  }
}

function draw() {
  const me = state.users.find((user) => user.id === userID) ?? state.users[0];
  userID = me.id;
  const channels = [
    ...state.channels,
    { id: "D" + userID, label: "Direct messages", topic: "Your direct messages with the bot.", examples: ["/keda whoami"] },
    { id: HOME, label: "Home", topic: "The bot's Home tab: your own pauses, limits and windows." },
  ];
  const channel = channels.find((c) => c.id === channelID) ?? channels[0];
  const label = (c) => c.label ?? "# " + c.name;
  const messages = visible((channelID = channel.id));
  read[userID + channelID] = messages.length;

  const classes = channels.map((c) => (c === channel ? "current" : visible(c.id).length > (read[userID + c.id] ?? 0) ? "unread" : ""));
  redraw("channels", [userID, classes], () => channels.map((c, i) => button(classes[i], label(c), () => { goTo(userID, c.id); $("text").focus(); })));
  redraw("user", [userID, state.users], () => state.users.map((user) => new Option(`${user.name} (${user.guest ? "guest" : user.zone})`, user.id, false, user === me)));
  redraw("title", channel, () => [label(channel)]);
  redraw("topic", channel, () => [channel.topic]);
  redraw("examples", channel, () => (channel.examples ?? []).map((text) => button("", text, () => { $("text").value = text; $("text").focus(); })));
  $("text").hidden = channelID === HOME;
  $("in-thread").hidden = !thread;
  drawWorkloads(state.panel.workloads ?? []);
  redraw("caption", state.panel.caption, () => [state.panel.caption]);
  const view = { me, users: [...state.users, { id: "U0KEDABOT", name: "keda" }], people: state.users, channels: state.channels };
  drawForm(state.forms[userID], view);
  drawMessages(messages, view);
}

$("user").onchange = () => goTo($("user").value, channelID.startsWith("D") ? "D" + $("user").value : channelID);
$("leave-thread").onclick = () => replyIn(undefined);
$("dialog").oncancel = () => act({ close: true });
$("form").onsubmit = (event) => {
  event.preventDefault();
  act({ values: Object.fromEntries(new FormData($("form"))) });
};
$("composer").onsubmit = async (event) => {
  event.preventDefault();
  const text = $("text").value;
  $("text").value = "";
  if (!(await act({ text, thread }))) $("text").value = text;
  else if (!thread) $("messages").scrollTop = $("messages").scrollHeight;
};

for (;;) {
  try {
    const first = !state || offline;
    state = await (await fetch("state", { signal: AbortSignal.timeout(10000) })).json();
    if (offline) $("error").textContent = "";
    offline = false;
    draw();
    if (first && channelID === HOME) act({ home: true });
  } catch {
    offline = true;
    $("error").textContent = "The sandbox does not answer. This page keeps trying: if it has stopped, run make demo again.";
  }
  await new Promise((resolve) => setTimeout(resolve, 400));
}
