// Draws the pods' waterfall. Only the rows in view exist, so it is as quick with
// 100,000 pods as with ten. Text from the cluster is only ever set as textContent.
"use strict";
(() => {
  const byId = id => document.getElementById(id);
  const { phases, trials, first } = JSON.parse(byId("pods").textContent);
  const viewport = byId("rows"), canvas = viewport.firstElementChild;
  const rowHeight = parseFloat(getComputedStyle(viewport).getPropertyValue("--row"));
  const rowsInView = 18, spareRows = 8;

  const pods = trials.flatMap(trial => {
    const own = trial.pods.map(p => ({
      trial, name: p.n, namespace: p.ns, node: p.h ?? "", outcome: p.o, created: p.c, due: p.b ?? 0,
      spans: p.s, gates: p.g ?? [], deletion: p.d, message: p.m ?? "", wait: p.s.at(-1) ?? 0, locks: [],
    }));
    for (const lock of trial.locks) own[lock.row]?.locks.push(lock);
    return own;
  });
  let shown = [], chosen = -1, end = 1;

  function element(tag, className, text = "") {
    return Object.assign(document.createElement(tag), { className, textContent: text });
  }

  function seconds(ms) {
    const s = ms / 1000;
    return `${s.toFixed(s >= 100 ? 0 : s >= 10 ? 1 : s >= 0.1 ? 2 : 3)} s`;
  }

  const phaseClass = phase => `phase ${phases[phase].replaceAll(" ", "-")}-phase`;
  const trialName = trial => `${trial.variant}, round ${trial.round}`;
  const waitText = pod => (pod.outcome === "ready" ? "" : "> ") + seconds(pod.wait);
  const lockEnd = (lock, trial) => lock.to ?? trial.end;

  function* spansOf(pod) {
    for (let i = 0; i < pod.spans.length; i += 2) {
      yield { phase: pod.spans[i], from: pod.spans[i - 1] ?? pod.due, to: pod.spans[i + 1] };
    }
  }

  function timeIn(pod, phase) {
    let total = 0;
    for (const span of spansOf(pod)) if (span.phase === phase) total += span.to - span.from;
    return total;
  }

  function lockText(lock, trial) {
    const length = (lock.to === null ? "over " : "") + seconds(lockEnd(lock, trial) - lock.from);
    if (lock.held) return `${lock.pod} held the lock ${lock.lock} in ${lock.handler} for ${length}`;
    const holders = trial.locks.filter(h => h.held && h.lock === lock.lock && h.from < lockEnd(lock, trial) && lockEnd(h, trial) > lock.from);
    const names = [...new Set(holders.map(h => h.pod))].join(", ");
    return `${lock.handler} waited ${length} for the lock ${lock.lock}, with ${lock.retries} retries` + (names && `; held by ${names}`);
  }

  // bar places something on a track; without an end it is a moment.
  function bar(className, from, to, title, text) {
    const part = Object.assign(element("i", className, text), { title });
    part.style.left = `${100 * from / end}%`;
    if (to !== null) part.style.width = `${100 * (to - from) / end}%`;
    return part;
  }

  function row(className, name, bars, figure) {
    const line = element("div", `row ${className}`), track = element("div", "track");
    track.append(...bars);
    line.append(Object.assign(element("span", "", name), { title: name }), track, element("span", "", figure));
    return line;
  }

  function podRow(pod, index) {
    const at = pod.created;
    const line = row(pod.outcome === "ready" ? "" : "unready", pod.name + (currentTrial() ? "" : ` · ${trialName(pod.trial)}`), [
      ...[...spansOf(pod)].map(s => bar(phaseClass(s.phase), at + s.from, at + s.to, `${phases[s.phase]}: ${seconds(s.to - s.from)}`)),
      ...pod.locks.map(l => bar(l.held ? "held" : "waiting", l.from, lockEnd(l, pod.trial), lockText(l, pod.trial))),
      ...pod.gates.filter(g => g.at !== null).map(g => bar("gate", at + g.at, null, `${g.text}: ${seconds(g.at)}`)),
    ], waitText(pod));
    line.style.top = `${index * rowHeight}px`;
    line.setAttribute("role", "option");
    line.setAttribute("aria-selected", index === chosen);
    line.onclick = () => choose(index);
    return line;
  }

  function drawRows() {
    const from = Math.max(0, Math.floor(viewport.scrollTop / rowHeight) - spareRows);
    canvas.replaceChildren(...shown.slice(from, from + rowsInView + 2 * spareRows).map((pod, i) => podRow(pod, from + i)));
  }

  function drawLanes() {
    const labels = Math.max(2, viewport.clientWidth / 150), power = 10 ** Math.floor(Math.log10(end / labels));
    const step = [1, 2, 5, 10].map(m => m * power).find(s => s * labels >= end), ticks = [];
    for (let at = 0; at < end * 0.97; at += step) ticks.push(bar("", at, null, "", `${+(at / 1000).toPrecision(6)} s`));
    const lanes = [row("ruler", "Since launch", ticks, "Wait")];

    const trial = currentTrial();
    for (const s of trial?.steps ?? []) lanes.push(row("lane", s.text, [bar("step", s.at, null, s.text, seconds(s.at))], ""));
    const holds = trial?.locks.filter(l => l.held) ?? [];
    for (const name of new Set(holds.map(h => h.lock))) {
      const own = holds.filter(h => h.lock === name);
      const hasRoom = h => (lockEnd(h, trial) - h.from) / end * viewport.clientWidth > 8 * h.pod.length;
      const bars = own.map(h => bar("held", h.from, lockEnd(h, trial), lockText(h, trial), hasRoom(h) ? h.pod : ""));
      lanes.push(row("lane unready", `Lock ${name}`, bars, own.some(h => h.to === null) ? "still held" : ""));
    }
    byId("lanes").replaceChildren(...lanes);
  }

  function choose(index) {
    chosen = index;
    drawRows();
    const pod = shown[index];
    if (!pod) return byId("detail").replaceChildren();
    const fate = pod.outcome === "ready" ? `ready after ${seconds(pod.wait)}` : `not ready after ${seconds(pod.wait)} (${pod.outcome})`;
    const facts = element("ul", "");
    facts.append(...[
      [...spansOf(pod)].map(s => `${phases[s.phase]} ${seconds(s.to - s.from)}`).join(", "),
      ...pod.gates.map(g => `gate ${g.text} ${g.at === null ? "never opened" : `opened after ${seconds(g.at)}`}`),
      ...pod.locks.map(l => lockText(l, pod.trial)),
      pod.deletion,
      pod.message,
    ].filter(Boolean).map(text => element("li", "", text)));
    const title = element("b", "", `${pod.namespace}/${pod.name}`);
    byId("detail").replaceChildren(title, ` on ${pod.node || "no node"} (${trialName(pod.trial)}): ${fate}`, facts);
  }

  function currentTrial() { return trials[byId("trial").value]; }

  function order(key) {
    const natural = new Intl.Collator("en", { numeric: true }).compare;
    return {
      // A pod that was never ready waited longer than any that was.
      wait: (a, b) => (a.outcome === "ready") - (b.outcome === "ready") || (b.wait - b.due) - (a.wait - a.due),
      created: (a, b) => a.created - b.created,
      name: (a, b) => natural(a.name, b.name),
      node: (a, b) => natural(a.node, b.node),
    }[key] ?? ((a, b) => timeIn(b, +key) - timeIn(a, +key));
  }

  function update() {
    const trial = currentTrial(), show = byId("show").value, text = byId("filter").value.trim().toLowerCase();
    const all = trial ? pods.filter(p => p.trial === trial) : pods;
    shown = all.filter(p => (show === "all" || (p.outcome === "ready") === (show === "ready")) &&
      (!text || `${p.namespace}/${p.name} ${p.node} ${p.trial.variant} ${p.message}`.toLowerCase().includes(text)));
    shown.sort(order(byId("sort").value));
    end = all.reduce((last, p) => Math.max(last, p.created + p.wait), 1);
    for (const t of trial ? [trial] : trials) for (const lock of t.locks) end = Math.max(end, lockEnd(lock, t));
    canvas.style.height = `${shown.length * rowHeight}px`;
    viewport.scrollTop = 0;
    byId("tally").textContent = `${shown.length} of ${all.length} pods. Choose one for its details.`;
    drawLanes();
    choose(0);
  }

  function addKey(className, text) {
    const item = element("li", "", text);
    item.prepend(element("i", className));
    byId("key").append(item);
  }

  byId("trial").append(new Option("all trials", "all"), ...trials.map((t, i) => new Option(trialName(t), i, false, i === first)));
  phases.forEach((name, phase) => {
    if (!pods.some(p => timeIn(p, phase) > 0)) return;
    addKey(phaseClass(phase), name);
    byId("sort").append(new Option(`time in ${name}`, phase));
  });
  if (pods.some(p => p.gates.length)) addKey("gate", "gate opened");
  if (trials.some(t => t.locks.length)) {
    addKey("held", "holds the lock");
    addKey("waiting", "waits for it");
  }

  for (const id of ["trial", "sort", "show", "filter"]) byId(id).addEventListener("input", update);
  viewport.addEventListener("scroll", drawRows);
  viewport.addEventListener("keydown", event => {
    const next = chosen + { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!shown[next]) return;
    event.preventDefault();
    viewport.scrollTop = Math.min(next * rowHeight, Math.max(viewport.scrollTop, (next + 1) * rowHeight - viewport.clientHeight));
    choose(next);
  });
  addEventListener("resize", drawLanes);
  update();
})();
