// The timeline by agent, on a canvas. The view is a window of time and a window of rows, an agent to a row.
const outcomes = ["done", "failed", "timeout", "evicted", "lost", "cancelled"];

class Timeline {
  constructor(run, details) {
    this.agents = details.agents;
    this.events = details.events;
    this.source = details.timeline;
    this.bars = this.source.bars.map(([name, agent, lane, start, length, outcome, type, critical]) => (
      {name, agent, lane, start: start / 1e6, end: (start + length) / 1e6, outcome: outcomes[outcome], type, critical}));
    this.lanes = this.agents.map(() => 1);
    for (const bar of this.bars) this.lanes[bar.agent] = Math.max(this.lanes[bar.agent], bar.lane + 1);
    this.heat = this.source.heat && this.paintHeat(this.source.heat);
    this.whole = {time: [run.begin, Math.max(run.end, run.begin + 1e-6)], rows: [0, this.agents.length]};
    this.view = {...this.whole};
    this.height = Math.min(560, Math.max(90, 22 * this.agents.length * most(this.lanes)));
    this.left = 76;
    this.canvas = html("canvas", {id: "timeline", style: `height: ${this.height + 24}px`});
    this.listen();
    new ResizeObserver(() => this.draw()).observe(this.canvas);
  }

  paintHeat(bands) {
    const image = new ImageData(bands[0].length, bands.length);
    bands.forEach((letters, band) => {
      for (let step = 0; step < letters.length; step++) {
        const at = 4 * (band * letters.length + step), pixels = image.data;
        pixels[at] = 59; pixels[at + 1] = 118; pixels[at + 2] = 196;
        pixels[at + 3] = 9 * (letters.charCodeAt(step) - 97);
      }
    });
    const canvas = html("canvas", {width: image.width, height: image.height});
    canvas.getContext("2d").putImageData(image, 0, 0);
    return canvas;
  }

  x(time) {
    const [from, to] = this.view.time;
    return this.left + (time - from) / (to - from) * this.width;
  }

  y(row) {
    const [from, to] = this.view.rows;
    return (row - from) / (to - from) * this.height;
  }

  box(bar) {
    const x = this.x(bar.start), row = this.y(1) - this.y(0), lane = (row > 12 ? row - 3 : row) / this.lanes[bar.agent];
    const width = this.x(bar.end) - x, thinnest = this.heat ? 3 : 0.7;
    return [x, this.y(bar.agent) + bar.lane * lane, Math.max(width > 4 ? width - 1 : width, thinnest),
      Math.max(lane > 4 ? lane - 1 : lane, thinnest)];
  }

  static colour(bar) {
    if (bar.outcome === "done") return palette[bar.type % palette.length];
    return bar.outcome === "cancelled" ? grey : red;
  }

  draw() {
    const pen = this.canvas.getContext("2d"), ratio = devicePixelRatio;
    this.width = this.canvas.clientWidth - this.left - 8;
    this.canvas.width = this.canvas.clientWidth * ratio;
    this.canvas.height = this.canvas.clientHeight * ratio;
    this.canvas.dataset.span = this.view.time[1] - this.view.time[0];
    pen.scale(ratio, ratio);
    this.drawAxes(pen);
    pen.rect(this.left, 0, this.width, this.height);
    pen.clip();
    if (this.heat) {
      const [from, to] = this.whole.time.map((time) => this.x(time));
      pen.imageSmoothingEnabled = false;
      pen.drawImage(this.heat, from, this.y(0), to - from, this.y(this.heat.height * this.source.band_size) - this.y(0));
    }
    for (const bar of this.bars) this.drawBar(pen, bar);
    for (const [time, kind, agent] of this.events) {
      pen.fillStyle = kind === "death" ? red : "#1d2430";
      if (kind === "death") pen.fillRect(this.x(time) - 1, this.y(agent), 3, Math.max(6, this.y(1) - this.y(0)));
      if (kind === "resume" || kind === "stop") pen.fillRect(this.x(time), 0, 1, this.height);
    }
  }

  drawBar(pen, bar) {
    if (bar.end < this.view.time[0] || bar.start > this.view.time[1]) return;
    const [x, y, width, height] = this.box(bar);
    pen.fillStyle = Timeline.colour(bar);
    pen.fillRect(x, y, width, height);
    if (height > 11 && width > 30 && pen.measureText(bar.name).width < width - 6) {
      pen.fillStyle = "white";
      pen.fillText(bar.name, Math.max(x, Math.min(this.left, x + width - pen.measureText(bar.name).width - 6)) + 3,
        y + height / 2);
    }
    pen.fillStyle = "#1d2430";
    if (bar.critical) pen.fillRect(x, y + height - 3, width, 3);
  }

  drawAxes(pen) {
    Object.assign(pen, {font: "12px system-ui, sans-serif", textBaseline: "middle", textAlign: "center"});
    for (const [time, label] of linearTicks("time", ...this.view.time, 8)) {
      pen.fillStyle = "#e8ebf0";
      pen.fillRect(this.x(time), 0, 1, this.height);
      pen.fillStyle = "#5d6878";
      pen.fillText(label, Math.min(this.x(time), this.left + this.width - 20), this.height + 14);
    }
    pen.textAlign = "left";
    const [from, to] = this.view.rows, every = 2 ** Math.max(0, Math.ceil(Math.log2((to - from) * 16 / this.height)));
    for (let row = Math.floor(from / every) * every; row < to; row += every) {
      const y = this.y(row + 0.5);
      if (y < this.height) pen.fillText(`agent ${this.agents[row][0]}`, 0, Math.max(y, y < 0 ? -9 : 6));
    }
  }

  // Stretches one window about a point of it, given as a fraction, and shifts it by a fraction of its length.
  move(axis, stretch, about, shift) {
    const [from, to] = this.view[axis], [first, last] = this.whole[axis];
    const length = Math.min(last - first, Math.max((to - from) * stretch, axis === "rows" ? 1 : 1e-5));
    const start = from + about * (to - from - length) + shift * length;
    const kept = Math.max(first, Math.min(start, last - length));
    this.view[axis] = [kept, Math.min(last, kept + length)];
  }

  listen() {
    const on = (name, handle) => this.canvas.addEventListener(name, handle, {passive: false});
    const tip = document.getElementById("tip");
    on("wheel", (event) => {
      event.preventDefault();
      const stretch = Math.exp(Math.sign(event.deltaY || event.deltaX) * 0.25);
      if (event.shiftKey) this.move("rows", stretch, event.offsetY / this.height, 0);
      else this.move("time", stretch, (event.offsetX - this.left) / this.width, 0);
      this.draw();
    });
    on("dblclick", () => {
      this.view = {...this.whole};
      this.draw();
    });
    on("pointerleave", () => { tip.hidden = true; });
    on("pointermove", (event) => {
      tip.textContent = event.buttons ? "" : this.describe(event.offsetX, event.offsetY);
      tip.hidden = !tip.textContent;
      tip.style.left = `${Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20)}px`;
      tip.style.top = `${event.clientY + 14}px`;
      if (!event.buttons) return;
      this.move("time", 1, 0, -event.movementX / this.width);
      this.move("rows", 1, 0, -event.movementY / this.height);
      this.draw();
    });
  }

  describe(x, y) {
    const bar = this.bars.findLast((one) => {
      const [left, top, width, height] = this.box(one);
      return x >= left - 1 && x <= left + width + 1 && y >= top && y <= top + height + 1;
    });
    if (!bar) return "";
    const [rank, launch, host] = this.agents[bar.agent];
    return `${bar.name}: ${bar.outcome}\n${duration(bar.end - bar.start)}, from ${duration(bar.start)}\n` +
      `agent ${rank} ${host}${launch > 1 ? `, launch ${launch}` : ""}`;
  }
}

function timelineCard(run, details) {
  const timeline = new Timeline(run, details), {types, heat} = details.timeline;
  const named = !heat && types.length <= palette.length ? types.map((type, n) => [type || "task", palette[n]]) : [];
  return wideCard("Timeline", timeline.canvas,
    legend([...named, ["failed or lost", red], ["cancelled", grey], ["critical path", "#1d2430"]]),
    note((heat ? `With ${counted(details.attempts, "attempt")}, the shade shows how busy the agents were; only failures ` +
      "and the critical path are drawn singly. " : "") +
      "Scroll to zoom in time, with Shift to zoom in agents. Drag to move, and double-click to see it all."));
}
