#include "io/formats/job_files.hpp"

#include <filesystem>
#include <unordered_map>

#include "io/formats/document/document.hpp"
#include "io/formats/job_checks.hpp"
#include "io/formats/source.hpp"
#include "io/formats/text_file.hpp"

namespace weft {
namespace {

JobDefaults with_folder(JobDefaults defaults) {
  if (defaults.cwd.empty()) defaults.cwd = std::filesystem::current_path();
  return defaults;
}

std::string stem_of(const std::string& file) {
  // A pipe from the shell is /dev/fd/63 or the like, with a number that a resume cannot rely on.
  return file == "-" || file.starts_with("/dev/fd/") ? "stdin" : std::filesystem::path(file).stem().string();
}

std::vector<Job> read_by_ending(const Source& source) {
  const std::string ending = lower_case(std::filesystem::path(source.path).extension().string());
  if (ending == ".dag") return {read_pmc_dag(source)};
  if (ending == ".stg") return {read_stg(source)};
  if (ending == ".swf") return read_swf_jobs(source);
  if (ending != ".yaml" && ending != ".yml" && ending != ".json") return {read_command_list(source)};
  const Document document(source.path);
  if (document.root().find("workflow") != nullptr) return {read_wfformat(source, document.root())};
  return read_job_file(source, document.root());
}

}  // namespace

std::vector<Job> read_jobs(std::span<const std::string> files, const JobDefaults& defaults) {
  const JobDefaults complete = with_folder(defaults);
  std::unordered_map<std::string, std::size_t> files_of_stem;
  for (const auto& file : files) ++files_of_stem[stem_of(file)];
  Allowance allowance;
  std::vector<Job> jobs;
  for (const auto& file : files) {
    const Source source{file, files_of_stem[stem_of(file)] > 1 ? file : stem_of(file), complete, allowance};
    std::vector<Job> more = in_file(file, [&] { return read_by_ending(source); });
    if (jobs.empty()) {
      jobs = std::move(more);
    } else {
      jobs.insert(jobs.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
    }
  }
  check_jobs(jobs);
  return jobs;
}

Job job_from_command(const CommandJob& command, const JobDefaults& defaults) {
  Allowance allowance;
  return read_command({"the command line", "", with_folder(defaults), allowance}, command);
}

}  // namespace weft
