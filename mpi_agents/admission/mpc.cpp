#include "mpi_agents/admission/mpc.hpp"

#include <bit>
#include <tuple>

namespace weft {
namespace {

constexpr Seconds instant{1e-7};
constexpr Seconds min_duration{1e-3};
constexpr Seconds min_review{0.01};
// A task that runs past what was expected of it is given this share of its age again.
constexpr double survival = 0.5;
// The policy's first choice may be passed over for this many mean durations.
constexpr double patience = 16;
// How many jobs that are late already a plan takes in.
constexpr int late_places = 8;

// The first applicant that does not fit beside those before it; the count of applicants if all do.
std::size_t first_blocked(Tokens& free, std::span<const Applicant> applicants) {
  std::size_t position = 0;
  for (; position < applicants.size() && applicants[position].need.fits_in(free); ++position) {
    free -= applicants[position].need;
  }
  return position;
}

}  // namespace

const Decision& MpcAdmission::decide(const NodeState& node, std::span<const Applicant> applicants) {
  Starter starter(node, applicants, beta_, decision_);
  if (starter.at_limit()) return decision_;
  Tokens left = node.free;
  const std::size_t blocked = first_blocked(left, applicants);
  const auto could_pass = [&](const Applicant& applicant) { return applicant.need.fits_in(left); };
  planned_ = blocked < applicants.size() &&
             (std::ranges::any_of(applicants.subspan(blocked), could_pass) || deadlines_compete(applicants));
  if (!planned_) {
    starter.start_in_order();
    return decision_;
  }
  note_blocked(node, applicants[blocked]);
  draw_profile(node);
  const std::size_t fixed = choose_tasks(node, applicants);
  apply(look_ahead_.plan(node.capacity, profile_, tasks_, fixed, feedback_.miss_rate()), node, applicants,
        starter);
  return decision_;
}

void MpcAdmission::note_blocked(const NodeState& node, const Applicant& applicant) {
  if (applicant.need == blocked_.need && applicant.ready == blocked_.ready) return;
  blocked_ = {applicant.need, applicant.ready, node.now};
}

// A task whose end is not known may end at any moment, so it leaves no gap to fill, unless it is old. Those
// that started while a task was blocked never count as old: gaps would then breed gaps, and starve that task.
// Such ends come one by one, the most useful first, so that the blocked task is promised the first tokens.
void MpcAdmission::draw_profile(const NodeState& node) {
  releases_.clear();
  Seconds oldest{0};
  for (const Occupant& occupant : node.running) {
    const Seconds age = node.now - occupant.started;
    Seconds time = (occupant.expected_end - occupant.started) * feedback_.stretch() - age;
    if (!occupant.known || time <= Seconds{0}) {
      const Seconds surprise = occupant.known ? -time : age;
      time = occupant.started <= blocked_.since ? survival * surprise : Seconds{0};
    }
    double relief = 0;
    for (const auto kind : token_kinds) {
      const double lack = blocked_.need.*kind - node.free.*kind;
      if (lack > 0) relief += std::min(occupant.held.*kind / lack, 1.0);
    }
    releases_.push_back({time, relief, occupant.held});
    oldest = std::max(oldest, age);
  }
  std::ranges::sort(releases_, {}, [](const Release& one) { return std::tuple(one.time, -one.relief); });
  profile_.reset(node.free);
  for (const Release& release : releases_) {
    profile_.release(std::max(release.time, profile_.last_change() + instant), release.held);
  }
  guessed_duration_ = feedback_.longest_guessed() > Seconds{0} ? feedback_.longest_guessed()
                                                               : std::max(oldest, 2 * profile_.last_change());
}

Seconds MpcAdmission::set_aside_for(const Applicant& applicant) const {
  return std::max(min_duration, applicant.known ? applicant.duration * feedback_.stretch()
                                                : std::max(applicant.duration, guessed_duration_));
}

// Takes the most urgent applicants, of only a few jobs that are late already. Returns how many of them must
// stay first: the policy's first choice does, once it has been passed over for long.
std::size_t MpcAdmission::choose_tasks(const NodeState& node, std::span<const Applicant> applicants) {
  tasks_.clear();
  jobs_.clear();
  in_plan_.assign(applicants.size(), false);
  std::uint64_t late_jobs = 0;
  const auto slack = [&](const Applicant& one) {
    return one.due - node.now - (one.known ? set_aside_for(one) : Seconds{0});
  };
  // With no deadline left to save, nothing is gained by leaving the policy's order.
  const bool can_save = std::ranges::any_of(
      applicants, [&](const Applicant& one) { return one.firm && slack(one) >= Seconds{0}; });
  Seconds total{0};
  for (std::uint32_t position = 0; position < applicants.size() && tasks_.size() < LookAhead::max_tasks;
       ++position) {
    const Applicant& applicant = applicants[position];
    const Seconds duration = set_aside_for(applicant);
    const Seconds latest_start = applicant.firm && can_save ? slack(applicant) : never;
    const bool late = latest_start < Seconds{0};

    const auto job = static_cast<std::uint32_t>(std::ranges::find(jobs_, applicant.job) - jobs_.begin());
    if (job == jobs_.size() && late && std::popcount(late_jobs) >= late_places) continue;
    if (job == jobs_.size()) jobs_.push_back(applicant.job);
    if (late) late_jobs |= std::uint64_t{1} << job;
    tasks_.push_back({position, job, applicant.need, duration, latest_start});
    in_plan_[position] = true;
    total += duration;
  }
  const Seconds waited = node.now - applicants[0].ready;
  return waited > patience * total / tasks_.size() ? 1 : 0;
}

void MpcAdmission::apply(const StartPlan& plan, const NodeState& node, std::span<const Applicant> applicants,
                         Starter& starter) {
  decision_.objective = plan.objective;
  for (const PlannedStart& task : plan.tasks) {
    if (task.start > Seconds{0}) continue;
    if (!starter.start(task.position)) return;
  }
  // Tasks beyond the plan fill the gaps that it leaves.
  profile_ = plan.left;
  bool held_back = std::ranges::any_of(plan.tasks, [&](const PlannedStart& task) {
    return task.start > Seconds{0} && starter.fits(task.position);
  });
  for (std::size_t position = 0; position < applicants.size(); ++position) {
    if (!starter.fits(position) || in_plan_[position]) continue;
    const Applicant& applicant = applicants[position];
    if (!profile_.fits_now(applicant.need, set_aside_for(applicant))) {
      held_back = true;
    } else if (starter.start(position)) {
      profile_.place(applicant.need, set_aside_for(applicant));
    } else {
      return;
    }
  }
  if (held_back) {
    const auto first =
        std::ranges::find_if(plan.tasks, [](const PlannedStart& task) { return task.start > Seconds{0}; });
    if (first != plan.tasks.end()) decision_.awaited = first->position;
    decision_.review =
        node.now + std::max({look_ahead_.step(), survival * (node.now - blocked_.since), min_review});
  }
}

}  // namespace weft
