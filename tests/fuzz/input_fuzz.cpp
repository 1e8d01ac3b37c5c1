// Feeds arbitrary bytes to every reader of users' files. The first byte picks the format. Whatever a reader
// accepts must also expand into commands, fingerprints and a drawing.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>

#include "io/formats/cluster_file.hpp"
#include "io/formats/dot.hpp"
#include "io/formats/job_files.hpp"
#include "jobs/descriptor.hpp"
#include "jobs/fingerprint.hpp"
#include "jobs/input_error.hpp"

namespace weft {
namespace {

constexpr auto files = std::to_array<const char*>(
    {"a.yaml", "a.json", "a.dag", "a.txt", "a.stg", "a.swf", "a.csv", "cluster.yaml"});

class Scratch {
 public:
  Scratch() {
    if (::mkdtemp(folder_.data()) == nullptr) throw_errno(folder_);
    write("sheet.yaml", "tasks: [{command: 'x {id} \"{a}\"', each: {table: a.csv, key: id}}]");
  }
  Scratch(const Scratch&) = delete;
  ~Scratch() { std::filesystem::remove_all(folder_); }

  std::string path(const std::string& name) const { return folder_ + '/' + name; }
  void write(const std::string& name, std::string_view text) const {
    write_all(open_file(path(name), O_WRONLY | O_CREAT | O_TRUNC), text, name);
  }

 private:
  std::string folder_ = std::filesystem::temp_directory_path() / "weft-fuzz-XXXXXX";
};

// A valid array of millions would only slow the search.
bool has_long_range(std::string_view text) {
  const auto is_digit = [](char letter, char) { return letter >= '0' && letter <= '9'; };
  return text.find("array") != std::string_view::npos &&
         !std::ranges::search_n(text, 5, '0', is_digit).empty();
}

void read(const std::string& name, std::string_view text) {
  static const Scratch scratch;
  scratch.write(name, text);
  if (name == "cluster.yaml") {
    read_cluster_file(scratch.path(name));
    return;
  }
  const std::string path = scratch.path(name == "a.csv" ? "sheet.yaml" : name);
  const std::vector<Job> jobs = read_jobs({&path, 1}, {.needs_command = false});
  draw_as_dot(jobs);
  for (const Job& job : jobs) {
    if (job.task_count() == 0 || fingerprint_tasks(job).size() != job.topological_order().size())
      std::abort();
    for (std::uint32_t task = 0; task < std::min(job.task_count(), 50U); ++task)
      expand_command(job, TaskId(task));
  }
}

}  // namespace
}  // namespace weft

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  if (bytes.empty() || weft::has_long_range(bytes)) return -1;
  try {
    weft::read(weft::files[data[0] % weft::files.size()], bytes.substr(1));
  } catch (const weft::InputError&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer.
  }
  return 0;
}
