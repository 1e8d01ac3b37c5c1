// The report of a run.
const timeAxis = {title: "time", kind: "time"};
const overTime = (run, values) =>
  values.map((value, step) => [run.begin + (step + 0.5) / values.length * (run.end - run.begin), value]);
const hasAny = (values) => values.some((value) => value > 0);

function comparisonCards(runs) {
  const curves = (name) => runs.map((run, n) =>
    ({name: run.out, colour: palette[n % palette.length], points: overTime(run, run.usage[name])}));
  return [
    wideCard("Runs compared", table(
      ["Run", "Mode", "Policy", "Agents", "Time", "Against the first", "Utilisation", "Jobs in time", "Mean response",
        "Tasks done", "Failed", "Limited by"],
      runs.map((run) => [run.out, run.mode, run.policy, figure(run.limits.agents), duration(lengthOf(run)),
        lengthOf(runs[0]) ? `${figure(lengthOf(run) / lengthOf(runs[0]))}×` : "-", percent(run.limits.utilisation),
        percent(run.guarantee), duration(run.mean_response), figure(run.tasks.done), figure(run.tasks.failed),
        causes[mainCause(run)][0]]))),
    card("Progress compared", chart(timeAxis, {title: "tasks done", whole: true}, curves("done"))),
    card("CPUs compared", chart(timeAxis, {title: "CPUs held"}, curves("cpus_held")))];
}

function usageCards(run) {
  const series = (key, name, colour, style) =>
    ({name, colour, style, points: hasAny(run.usage[key]) ? overTime(run, run.usage[key]) : []});
  return [
    card("CPUs", chart(timeAxis, {title: "CPUs"}, [series("cpus", "available", grey, "dashes"),
      series("cpus_held", "held by tasks", palette[0], "area"), series("cpus_used", "used", palette[1])])),
    hasAny([...run.usage.memory_held, ...run.usage.memory_used]) && card("Memory", chart(timeAxis, {title: "memory", kind: "bytes"}, [
      series("memory_held", "held by tasks", palette[0], "area"),
      series("memory_used", "sum of the running tasks' peaks", palette[1])]))];
}

function deadlineCards({sample, tightest}) {
  const dots = (name, colour, states) => ({name, colour, style: "dots", points: sample
    .filter(([, state]) => states.includes(state)).map(([job, , arrival, , slack]) => [arrival, slack ?? 0, job])});
  return [
    sample.length > 1 && card("Slack to each deadline", chart({title: "arrival", kind: "time"}, {title: "slack", kind: "time"},
      [dots("on time", palette[1], ["on_time"]), dots("late", red, ["late"]),
        dots("not finished", grey, ["withdrawn", "failed", "pending"])])),
    tightest.length && card("The jobs with the least slack", table(["Job", "State", "Deadline", "Slack", "Reward", ""],
      tightest.slice(0, 12).map(([name, state, , due, slack, reward, reason]) =>
        [name, state.replace("_", " "), duration(due), duration(slack), figure(reward), reason]), "words"))];
}

function agentCards(agents) {
  const axis = {title: "agent", whole: true};
  const series = (column, name, colour) => ({name, colour, style: agents.length > 200 ? "line" : "dots",
    points: agents.map((agent, row) => [row, agent[column], `agent ${agent[0]} ${agent[2]}`])});
  const column = (number) => agents.map((agent) => agent[number]);
  return [
    hasAny(column(3)) && card(`Rewards: ${figure(sum(column(3)))} paid`, chart(axis, {title: "reward"}, [series(3, "", palette[1])])),
    hasAny(column(4)) && card("Board traffic", chart(axis, {title: "operations"},
      [series(5, "served", palette[3]), series(4, "issued", palette[0])]))];
}

function detailCards(run, details) {
  const {path, types, times, agents} = details, rank = (row) => agents[row]?.[0] ?? "-";
  return [
    path.length && card("The critical path, as it ran", table(["Task", "Agent", "Started", "Waited", "Ran"],
      path.map(([name, agent, ...rest]) => [name, rank(agent), ...rest.map(duration)])),
    path.length < run.limits.path_tasks && note(`The ${path.length} longest steps of ${figure(run.limits.path_tasks)}.`)),
    types.length && card("Time by type", table(["Type", "Attempts", "In all", "Mean", "Longest", "Memory granted", "Peak"],
      types.map(([type, count, time, longest, granted, peak]) =>
        [type, figure(count), duration(time), duration(time / count), duration(longest), memory(granted), memory(peak)]))),
    times.length && card("Predicted against true times", againstDiagonal("time", "predicted", "true", times)),
    details.memory.length && card("Requested against used memory",
      againstDiagonal("bytes", "requested", "peak", details.memory)),
    ...agentCards(agents),
    details.events.length && wideCard("Deaths, takeovers and other events", table(["Time", "Event", "Agent", "Detail"],
      details.events.map(([time, kind, agent, detail]) => [duration(time), kind, rank(agent), detail]), "words")),
    details.failures.length && wideCard("Failures", details.failures.flatMap(([name, cause, lines]) => [
      html("p", {}, html("b", {}, name), `: ${cause}`), lines.length && html("pre", {}, lines.join("\n"))]),
    details.failures.length < run.tasks.failed && note("weft logs --failed shows them all."))];
}

function showRun(page, {run: own, runs, details}) {
  const run = runs[own], how = {run: "Run", emulate: "Emulated", simulate: "Simulated"}[run.mode];
  document.title = `${run.out}: Weft report`;
  fill(page, {}, [
    html("header", {}, html("h1", {}, run.out), note(
      `${how} on ${counted(run.limits.agents, "agent")} under the ${run.policy} policy, ` +
      `${new Date(1000 * run.started_at).toLocaleString()}. ${counted(run.tasks.total, "task")}, ` +
      `${percent(run.limits.utilisation)} utilisation${run.launches > 1 ? `, ${run.launches} launches` : ""}.`)),
    runs.length > 1 && comparisonCards(runs),
    answerCards(run, details),
    details.attempts && [timelineCard(run, details), ...usageCards(run)],
    deadlineCards(details.jobs),
    detailCards(run, details)]);
}
