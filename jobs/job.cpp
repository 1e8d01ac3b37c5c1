#include "jobs/job.hpp"

#include <utility>

namespace weft {

// The order of the arrays is that of JobBuilder::finish.
Job::Job(Image image, JobTerms terms) : terms(terms), image_(std::move(image)) {
  ImageReader reader(image_.bytes);
  name_ = reader.value<Text>();
  file_ = reader.value<Text>();
  pool_ = reader.array<char>();
  traits_ = reader.array<Traits>();
  steps_ = reader.array<Step>();
  tasks_ = reader.array<TaskRow>();
  child_starts_ = reader.array<std::uint32_t>();
  children_ = reader.array<TaskId>();
  child_terms_ = reader.array<EdgeTerms>();
  parent_starts_ = reader.array<std::uint32_t>();
  parents_ = reader.array<TaskId>();
  parent_terms_ = reader.array<EdgeTerms>();
  level_starts_ = reader.array<std::uint32_t>();
  order_ = reader.array<TaskId>();
}

std::string Job::task_name(TaskId task) const {
  std::string name(text(step(task).name));
  if (step(task).has_items != 0) name.append("[").append(item(task)).append("]");
  return name;
}

std::vector<std::string_view> Job::words(Text stored) const { return split_words(text(stored)); }

std::vector<std::string_view> split_words(std::string_view packed) {
  std::vector<std::string_view> words;
  for (std::size_t end = 0; (end = packed.find('\0')) != std::string_view::npos;
       packed.remove_prefix(end + 1))
    words.push_back(packed.substr(0, end));
  return words;
}

}  // namespace weft
