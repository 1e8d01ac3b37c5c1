// The bytes of one batch of a job store: terms, what each job inherits, the graphs, and a checksum.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/journal/run_folder.hpp"
#include "jobs/job.hpp"
#include "jobs/ledger/standing.hpp"

namespace weft {

struct JobBatch {
  bool closes = false;  // It holds nothing, and no batch may follow.
  LaunchId lender = 0;  // If not 0, the graphs are those of that launch's first batch.
  std::vector<JobTerms> terms;
  std::vector<Inheritance> inherited;  // These point into the file.
  std::vector<Image> graphs;
};

// These throw InputError on a file that is damaged, or from a later version.
JobBatch read_batch(const Image& file, const std::string& path);
std::vector<Job> jobs_of(const JobBatch& batch, const std::string& path);

// These return false if the name was taken.
bool write_batch(const std::string& path, std::span<const Job> jobs, std::span<const Inheritance> inherited,
                 LaunchId lender = 0);
bool write_closing_batch(const std::string& path);

}  // namespace weft
