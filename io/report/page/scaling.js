// The report of a scaling study.
function showScaling(page, {name, scaling: runs}) {
  const sizes = [...new Set(runs.map((run) => run.agents))], first = runs[0], last = runs.at(-1);
  const mean = (agents, key) => {
    const values = runs.filter((run) => run.agents === agents).map((run) => run[key]);
    return sum(values) / values.length;
  };
  const measured = (key) => [
    {colour: palette[0], points: sizes.map((agents) => [agents, mean(agents, key)])},
    {colour: palette[0], style: "dots", points: runs.map((run) => [run.agents, run[key], `repeat ${run.repeat}`])}];
  const ideal = {name: "ideal", colour: grey, style: "dashes", points: runs.map((run) => [run.agents, run.cpus / first.cpus])};
  const axis = {title: "agents", log: true, base: 2, whole: true};
  const how = {run: "Real runs", emulate: "Emulated runs", simulate: "Simulated runs"}[first.mode];
  document.title = `${name}: Weft scaling study`;
  fill(page, {}, [
    html("header", {}, html("h1", {}, name),
      note(`${how}, ${last.tasks > first.tasks ? "weak" : "strong"} scaling, against ${counted(first.agents, "agent")}.`)),
    wideCard("How does it scale?", verdict("", `${percent(mean(last.agents, "efficiency"))} efficient on ` +
      `${counted(last.agents, "agent")}: a speed-up of ${figure(mean(last.agents, "speedup"))}`), table(
      ["Agents", "CPUs", "Tasks", "Start-up", "Makespan", "Speed-up", "Efficiency", "Utilisation", "Overhead per task"],
      sizes.map((agents) => Object.entries({agents: figure, cpus: figure, tasks: figure, startup: duration,
        makespan: duration, speedup: figure, efficiency: percent, utilisation: percent, overhead: duration})
        .map(([key, show]) => show(mean(agents, key)))))),
    card("Speed-up", chart(axis, {title: "speed-up", log: true, base: 2}, [ideal, ...measured("speedup")])),
    card("Efficiency", chart(axis, {title: "efficiency", kind: "share"}, measured("efficiency"))),
    card("Overhead per task", chart(axis, {title: "CPU time that no task held", kind: "time"}, measured("overhead"))),
    card("Makespan", chart(axis, {title: "makespan", kind: "time"}, measured("makespan")))]);
}
