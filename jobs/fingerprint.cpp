#include "jobs/fingerprint.hpp"

#include <glob.h>
#include <sys/stat.h>

#include <array>
#include <ctime>
#include <memory>
#include <unordered_map>

#include "jobs/descriptor.hpp"
#include "jobs/text_index.hpp"

namespace weft {
namespace {

template <class... Numbers>
std::uint64_t hash_numbers(Numbers... numbers) {
  const std::array<std::uint64_t, sizeof...(Numbers)> all{static_cast<std::uint64_t>(numbers)...};
  return hash_text({reinterpret_cast<const char*>(all.data()), sizeof all});
}

// Of a list whose order means nothing.
std::uint64_t hash_set(std::string_view packed) {
  std::uint64_t sum = 0;
  for (const std::string_view word : split_words(packed)) sum += hash_text(word);
  return sum;
}

std::uint64_t hash_traits(const Job& job, const Traits& traits) {
  std::uint64_t hash =
      hash_numbers(traits.kind, hash_set(job.text(traits.env)), hash_set(job.text(traits.inputs)));
  for (const Text part : {traits.cwd, traits.setup, traits.shell, traits.stdout_path, traits.stderr_path,
                          traits.pipe_forwards, traits.file_forwards})
    hash = hash_text(job.text(part), hash);
  return hash;
}

// Every field counts, since the task can read it from its variable. Their order does not, nor an empty one.
std::uint64_t hash_fields(std::string_view names, std::string_view values) {
  std::uint64_t sum = 0;
  while (!names.empty() && !values.empty()) {
    const std::string_view name = names.substr(0, names.find('\0'));
    const std::string_view value = values.substr(0, values.find('\0'));
    if (!value.empty()) sum += hash_text(value, hash_text(name));
    names.remove_prefix(name.size() + 1);
    values.remove_prefix(value.size() + 1);
  }
  return sum;
}

// The nth copy of a line is a task of its own.
std::vector<Fingerprint> fingerprint_steps(const Job& job) {
  std::vector<std::uint64_t> traits_hashes;
  for (const Traits& traits : job.all_traits()) traits_hashes.push_back(hash_traits(job, traits));
  const auto steps = job.steps();
  const auto command_of = [&](std::uint32_t step) { return job.text(steps[step].command); };
  const std::uint64_t of_job = hash_text(job.name());
  std::vector<Fingerprint> prints(steps.size());
  std::vector<std::uint32_t> copies(steps.size());
  TextIndex lines;
  for (std::uint32_t at = 0; at < steps.size(); ++at) {
    const CommandKind kind = job.all_traits()[steps[at].traits].kind;
    std::uint64_t& identity = prints[at].identity;
    if (kind == CommandKind::line) {
      const std::uint32_t first = lines.find_or_add(command_of(at), at, command_of).value_or(at);
      identity = hash_numbers(hash_text(command_of(at), of_job), copies[first]++);
    } else {
      identity = hash_text(job.text(steps[at].name), of_job + (kind == CommandKind::join ? 1 : 0));
    }
    prints[at].definition = hash_text(command_of(at), traits_hashes[steps[at].traits]);
  }
  return prints;
}

std::uint64_t stamp_input(const char* path) {
  struct stat status{};
  if (::stat(path, &status) != 0) return 0;
  return hash_numbers(hash_text(path), status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

std::uint64_t stamp_matches(const std::string& pattern) {
  if (const std::uint64_t stamp = stamp_input(pattern.c_str()); stamp != 0) return stamp;
  glob_t found{};
  const std::unique_ptr<glob_t, decltype(&globfree)> owner(&found, globfree);
  std::uint64_t sum = 1;
  if (::glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found) != 0) return sum;
  for (const char* path : std::span(found.gl_pathv, found.gl_pathc)) sum += stamp_input(path);
  return sum;
}

// 0 for a compiled program, or a file that cannot be read.
std::uint64_t hash_script(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 512> head{};
  const ssize_t size = file ? ::pread(file.get(), head.data(), head.size(), 0) : -1;
  if (size < 0 || std::string_view(head.data(), size).find('\0') != std::string_view::npos) return 0;
  try {
    return hash_text(read_all(file, path));
  } catch (const std::system_error&) {
    return 0;
  }
}

// One `stat`, once the file has been read.
std::uint64_t stamp_script(const std::string& path) {
  constexpr std::size_t most_remembered = 1024;
  constexpr std::time_t coarsest_file_clock = 2;  // Within it, a second edit may leave the times as they are.
  thread_local std::unordered_map<std::uint64_t, std::uint64_t> remembered;
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return 0;
  const std::uint64_t version =
      hash_numbers(status.st_dev, status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_ctim.tv_sec,
                   status.st_ctim.tv_nsec);
  if (const auto found = remembered.find(version); found != remembered.end()) return found->second;
  const bool is_settled = std::time(nullptr) > status.st_ctim.tv_sec + coarsest_file_clock;
  const std::uint64_t hash = hash_script(path);
  if (remembered.size() == most_remembered) remembered.clear();
  if (is_settled) remembered.emplace(version, hash);
  return hash;
}

}  // namespace

std::vector<Fingerprint> fingerprint_tasks(const Job& job) {
  const std::vector<Fingerprint> steps = fingerprint_steps(job);
  std::vector<Fingerprint> prints(job.task_count());
  for (const TaskId task : job.topological_order()) {
    // A join passes on the sum of its parents, so that a child is the same with or without one.
    std::uint64_t of_parents = 0;
    for (const TaskId parent : job.parents(task)) {
      const Fingerprint& print = prints[parent];
      of_parents += job.is_join(parent) ? print.definition : hash_numbers(print.identity, print.definition);
    }
    const TaskRow& row = job.row(task);
    const Fingerprint& step = steps[row.step];
    const std::uint64_t of_item = hash_text(job.item(task));
    const std::uint64_t of_fields = hash_fields(job.text(job.traits(task).field_names), job.text(row.fields));
    prints[task] = {
        hash_numbers(step.identity, of_item),
        job.is_join(task) ? of_parents : hash_numbers(step.definition, of_item, of_fields, of_parents)};
  }
  return prints;
}

std::uint64_t stamp_files(const Command& command) {
  std::uint64_t sum = 0;
  for (const auto& input : command.inputs) sum += stamp_matches(input);
  for (const auto& script : command.scripts) {
    if (const std::uint64_t hash = stamp_script(script); hash != 0) sum += hash_text(script, hash);
  }
  return sum;
}

}  // namespace weft
