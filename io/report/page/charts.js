// Line and scatter charts, as SVG. An axis is {title, kind: "time" | "bytes" | "share" | "count", log}.
function roundTicks(low, high, count) {
  const rough = (high - low) / count, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const ticks = [];
  for (let n = Math.ceil(low / step); n * step <= high && ticks.length <= 2 * count; n++) ticks.push(n * step);
  return ticks;
}

// Pairs of value and label, round in the unit that suits the range.
function linearTicks(kind, low, high, count) {
  const reach = Math.max(high, -low), power = bytePower(reach);
  const [size, unit] = {time: timeUnit(high - low), bytes: [1024 ** power, "BKMGTP"[power]], share: [0.01, "%"]}[kind]
    ?? (reach >= 1e6 ? [1e6, "M"] : [1, ""]);
  return roundTicks(low / size, high / size, count).map((tick) => [tick * size,
    tick.toLocaleString("en", {maximumFractionDigits: 6}) + (tick ? (kind === "time" ? " " : "") + unit : "")]);
}

function logTicks({kind, base = kind === "bytes" ? 2 : 10}, low, high) {
  const factors = base === 10 && high / low < 300 ? [1, 2, 5] : [1];
  const round = kind === "time" ? [10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 86400, 864000] : [];
  for (let power = Math.floor(Math.log(low) / Math.log(base)); base ** power <= high; power++) {
    round.push(...factors.map((factor) => factor * base ** power).filter((tick) => kind !== "time" || tick < 10));
  }
  const ticks = round.filter((tick) => tick >= low && tick <= high).sort((a, b) => a - b);
  if (ticks.length < 2) return linearTicks(kind, low, high, 4);
  return ticks.filter((_, n) => n % Math.ceil(ticks.length / 8) === 0)
    .map((tick) => [tick, ({time: duration, bytes: memory}[kind] ?? figure)(tick)]);
}

function makeScale(axis, values, from, to) {
  let low = least(values), high = most(values);
  if (axis.log) [low, high] = [low / 1.3, high * 1.3];
  else [low, high] = [Math.min(low, 0), Math.max(high, 0) * 1.03];
  if (high <= low) high = low + 1;
  const warp = axis.log ? Math.log : (value) => value;
  const place = (value) => from + (to - from) * (warp(value) - warp(low)) / (warp(high) - warp(low));
  const ticks = axis.log ? logTicks(axis, low, high) : linearTicks(axis.kind, low, high, 6);
  return [place, axis.whole ? ticks.filter(([tick]) => Number.isInteger(tick)) : ticks];
}

function drawSeries({points, colour, style}, x, y) {
  const path = points.map(([a, b]) => `${x(a).toFixed(1)},${y(b).toFixed(1)}`).join(" ");
  const line = svg("polyline", {points: path, fill: "none", stroke: colour, "stroke-width": 1.6,
    "stroke-dasharray": style === "dashes" ? "5 4" : "none"});
  if (style === "area") {
    const floor = (point) => `${x(point[0])},${y(0)}`;
    return svg("polygon", {points: `${floor(points[0])} ${path} ${floor(points.at(-1))}`, fill: colour, opacity: 0.45});
  }
  if (style !== "dots") return line;
  return svg("g", {fill: colour, opacity: points.length > 200 ? 0.45 : 0.85}, points.map(([a, b, name]) =>
    svg("circle", {cx: x(a), cy: y(b), r: points.length > 200 ? 2 : 3.5}, name && svg("title", {}, name))));
}

// A series is {name, colour, points: [[x, y, name]], style: "dots" | "area" | "dashes" | undefined for a line}.
function chart(xAxis, yAxis, allSeries) {
  const usable = (value, axis) => Number.isFinite(value) && (value > 0 || !axis.log);
  const series = allSeries.map((one) => ({...one, points: one.points.filter(
    ([a, b]) => usable(a, xAxis) && usable(b, yAxis))})).filter((one) => one.points.length);
  if (!series.length) return note("Nothing to show.");
  const points = series.flatMap((one) => one.points);
  const [x, xTicks] = makeScale(xAxis, points.map((point) => point[0]), 72, 560);
  const [y, yTicks] = makeScale(yAxis, points.map((point) => point[1]), 200, 8);
  return html("div", {}, svg("svg", {viewBox: "0 0 580 240", role: "img", "aria-label": `${yAxis.title} by ${xAxis.title}`},
    yTicks.flatMap(([value, label]) => [
      svg("line", {x1: 72, x2: 560, y1: y(value), y2: y(value), stroke: value ? "#e8ebf0" : grey}),
      svg("text", {x: 66, y: y(value) + 4, "text-anchor": "end"}, label)]),
    xTicks.map(([value, label]) => svg("text", {x: x(value), y: 217, "text-anchor": "middle"}, label)),
    svg("text", {x: 316, y: 236, "text-anchor": "middle"}, xAxis.title),
    svg("text", {transform: "translate(11 104) rotate(-90)", "text-anchor": "middle"}, yAxis.title),
    series.map((one) => drawSeries(one, x, y))),
  legend(series.filter((one) => one.name).map((one) => [one.name, one.colour])));
}

// Both axes are alike, so that a point on the diagonal had what was expected.
function againstDiagonal(kind, xTitle, yTitle, points) {
  const values = points.flatMap(([a, b]) => [a, b]), ends = [least(values), most(values)];
  return chart({title: xTitle, kind, log: true}, {title: yTitle, kind, log: true}, [
    {points: ends.map((end) => [end, end]), colour: grey, style: "dashes"},
    {points, colour: palette[0], style: "dots"}]);
}
