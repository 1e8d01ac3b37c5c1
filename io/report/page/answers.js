// The four answers that a report opens with.
const verdict = (tone, text) => html("p", {class: `verdict ${tone}`}, text);
const sentence = (text) => html("p", {}, text);
const lengthOf = (run) => sum(Object.values(run.limits.shares));
const listCounts = (counts) => Object.entries(counts).filter(([state, count]) => count && state !== "total")
  .map(([state, count]) => `${figure(count)} ${state.replace("_", " ")}`).join(", ");

const causes = {
  running: ["The critical path", palette[0], (limits) =>
    `A chain of ${counted(limits.path_tasks, "task")} ran one after another. Only making those faster will help.`],
  tokens: ["Tokens", palette[1], (limits) => `Ready tasks waited because the agents' ${limits.scarcest} were taken.`],
  imbalance: ["Imbalance", palette[3], () =>
    "Ready tasks waited for a full agent while others had room, or could not run their type."],
  overhead: ["Overhead", red, () =>
    "Ready tasks waited although there was room: for scheduling, transfers, retry delays or recovery."],
  arrival: ["Arrivals", grey, () => "The job that ended last had not arrived yet."],
  startup: ["Start-up", palette[2], () => "Launching the agents took longer than anything else."],
};
const mainCause = (run) => Object.entries(run.limits.shares).reduce((a, b) => b[1] > a[1] ? b : a)[0];

function timeAnswer(run, details) {
  const {jobs} = run, tightest = details.jobs.tightest[0];
  const took = sentence(`${run.launches > 1 ? "The last launch that ran anything" : "It"} took ` +
    `${duration(lengthOf(run))}. Jobs: ${listCounts(jobs)}.`);
  if (run.tasks.pending) {
    const state = {running: "It is still running", dead: "No: it was killed", ended: "No: it stopped early"}[run.state];
    return [verdict("warn", state), sentence(`${counted(run.tasks.pending, "task")} still to run.`), took];
  }
  if (jobs.total === 1 && jobs.late) return [verdict("bad", `No: ${duration(-tightest[4])} late`), took];
  if (jobs.on_time < jobs.total) {
    return [verdict("bad", jobs.total === 1 ? `No: the job ${jobs.failed ? "failed" : "was withdrawn"}`
      : `${figure(jobs.on_time)} of ${figure(jobs.total)} jobs did`), took];
  }
  return [verdict("good", details.jobs.with_deadline ? `Yes, with ${duration(tightest[4])} to spare`
    : "It finished, and had no deadline"), took];
}

function limitAnswer(run) {
  if (!run.limits.path_tasks) return [verdict("", "No task ran")];
  const [title, , explain] = causes[mainCause(run)], whole = lengthOf(run) || 1;
  const shares = Object.entries(run.limits.shares).filter(([, time]) => time >= 0.005 * whole);
  return [verdict("", title), sentence(explain(run.limits)),
    html("div", {class: "shares"}, shares.map(([cause, time]) =>
      html("div", {style: `flex: ${100 * time / whole}; background: ${causes[cause][1]}`}))),
    legend(shares.map(([cause, time]) => [`${causes[cause][0].replace("The c", "C")} ${percent(time / whole)}`,
      causes[cause][1]]))];
}

function failureAnswer(run, details) {
  const withdrawn = details.jobs.tightest.find(([, state]) => state === "withdrawn");
  const tasks = sentence(`Tasks: ${listCounts(run.tasks)}.`);
  if (run.tasks.failed) {
    const [name, cause, lines] = details.failures[0];
    return [verdict("bad", `${counted(run.tasks.failed, "task")} failed`), sentence(`${name}: ${cause}`),
      lines.length && html("pre", {}, lines.at(-1)), tasks];
  }
  if (run.jobs.withdrawn) {
    return [verdict("bad", `${counted(run.jobs.withdrawn, "job")} withdrawn`),
      withdrawn && sentence(`${withdrawn[0]}: ${withdrawn[6]}`), tasks];
  }
  const deaths = details.events.filter(([, kind]) => kind === "death").length;
  return [verdict("good", "Nothing"), tasks, deaths && sentence(`${counted(deaths, "agent")} died on the way.`)];
}

// With unlimited agents the run would be as long as its longest chain. With fewer, each stretch of that lasts
// longer by its demand over the supply. This is then scaled to agree with the length that was measured.
function lengthModel(run) {
  const {agents, longest_chain: chain, demand, shares} = run.limits, measured = lengthOf(run) - shares.startup;
  const mean = (values) => chain * sum(values) / values.length;
  const stretched = (count) => mean(demand.map((share) => Math.max(1, share * agents / count)));
  const own = stretched(agents), packed = (count) => Math.max(chain, mean(demand) * agents / count);
  const slack = own > packed(agents) ? Math.max(0, (measured - packed(agents)) / (own - packed(agents))) : 1;
  return (count) => shares.startup + (measured >= own ? stretched(count) * measured / own
    : packed(count) + slack * (stretched(count) - packed(count)));
}

function sizeAnswer(run) {
  const {agents} = run.limits;
  if (!run.limits.longest_chain) return [verdict("", "There is nothing to go by")];
  const length = lengthModel(run);
  let [tooFew, enough] = [0, agents];
  while (enough - tooFew > 1) {
    const count = (tooFew + enough) >> 1;
    if (length(count) <= 1.02 * length(agents)) enough = count;
    else tooFew = count;
  }
  const saving = 1 - length(2 * agents) / length(agents);
  const answer = saving > 0.1 ? `More would help: twice as many could save ${percent(saving)}`
    : enough < 0.95 * agents ? `Fewer: about ${figure(enough)} would do` : "This was about right";
  const counts = [...new Set([0.25, 0.5, 1, 2, 4].map((factor) => Math.ceil(agents * factor)))];
  return [verdict("", answer),
    table(["Agents", ...counts.map(figure)], [["Time", ...counts.map((count) => duration(length(count)))]]),
    note("Estimated from the measured times and the graph. For a closer answer, use weft simulate --size-for.")];
}

function answerCards(run, details) {
  return [card("Did it finish in time?", timeAnswer(run, details)), card("What limited it?", limitAnswer(run)),
    card("What failed?", failureAnswer(run, details)), card("Would fewer or more nodes do?", sizeAnswer(run))];
}
