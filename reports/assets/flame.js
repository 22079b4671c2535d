// Draws the flame graph, callers above what they call. Names are only ever set as textContent.
"use strict";
(() => {
  const byId = id => document.getElementById(id);
  const { variants, comparable, ...roots } = JSON.parse(byId("frames").textContent);
  const rowHeight = 18, narrowest = 0.002, narrowestLabelled = 0.025;
  // path leads from the root to the frame that fills the width.
  let path = [];

  const chosen = () => ({ kind: byId("flame-kind").value, variant: +byId("flame-variant").value, base: byId("flame-base").value });
  const amount = (value, kind) => (kind === "cpu" ? `${value.toFixed(2)} s` : `${(value / 2 ** 20).toFixed(1)} MiB`);
  const signed = (value, kind) => (value < 0 ? "−" : "+") + amount(Math.abs(value), kind);

  function describe(frame, { kind, variant, base }) {
    const value = frame.v[variant], share = 100 * value / roots[kind].v[variant];
    const text = `${frame.n}: ${amount(value, kind)} a trial, ${share.toFixed(1)}% of all`;
    return base === "" ? text : `${text}; ${signed(value - frame.v[base], kind)} against ${variants[base]}`;
  }

  function box(frames, left, width, view) {
    const frame = frames.at(-1), find = byId("flame-find").value.trim().toLowerCase();
    // A method's own name says more than its package and type, which the tip has.
    const label = width < narrowestLabelled ? "" : frame.n.replace(/^.*\)\./, "");
    const button = Object.assign(document.createElement("button"), { textContent: label, title: describe(frame, view) });
    button.style.cssText = `left: ${100 * left}%; width: ${100 * width}%; top: ${(frames.length - 1) * rowHeight}px`;
    if (view.base !== "") {
      const now = frame.v[view.variant], was = frame.v[view.base];
      button.classList.add(now >= was ? "more" : "less");
      button.style.setProperty("--by", Math.abs(now - was) / Math.max(now, was));
    }
    button.classList.toggle("found", find !== "" && frame.n.toLowerCase().includes(find));
    button.onclick = () => { path = frames; draw(); };
    button.onfocus = button.onmouseenter = () => { byId("flame-detail").textContent = button.title; };
    return button;
  }

  function draw() {
    const view = chosen(), whole = path.at(-1).v[view.variant];
    if (!whole) {
      byId("flame").replaceChildren();
      byId("flame-detail").textContent = "This variant has no such profile.";
      return;
    }
    const boxes = path.map((_, depth) => box(path.slice(0, depth + 1), 0, 1, view));
    let deepest = path.length;
    const place = (frames, left) => {
      deepest = Math.max(deepest, frames.length);
      for (const call of (frames.at(-1).c ?? []).toSorted((a, b) => b.v[view.variant] - a.v[view.variant])) {
        const width = call.v[view.variant] / whole;
        if (width < narrowest) break;
        boxes.push(box([...frames, call], left, width, view));
        place([...frames, call], left);
        left += width;
      }
    };
    place(path, 0);
    byId("flame").style.height = `${deepest * rowHeight}px`;
    byId("flame").replaceChildren(...boxes);
    byId("flame-detail").textContent = describe(path.at(-1), view);
    byId("flame-key").textContent = "A box is as wide as its function's share, with all that it calls below it. Choose one to fill the width." +
      (view.base === "" ? "" : ` Solid boxes grew from ${variants[view.base]}, and striped ones shrank; the deeper the colour, the more.`);
  }

  function reset() {
    const { kind, variant } = chosen();
    // Only whole trials compare with each other.
    byId("flame-base").disabled = !comparable[variant];
    if (!comparable[variant]) byId("flame-base").value = "";
    path = [roots[kind]];
    draw();
  }

  const costliest = roots.cpu.v.indexOf(Math.max(...roots.cpu.v));
  variants.forEach((name, i) => {
    byId("flame-variant").append(new Option(name, i, false, i === costliest));
    if (comparable[i]) byId("flame-base").append(new Option(name, i));
  });
  for (const id of ["flame-kind", "flame-variant"]) byId(id).addEventListener("input", reset);
  for (const id of ["flame-base", "flame-find"]) byId(id).addEventListener("input", draw);
  reset();
})();
