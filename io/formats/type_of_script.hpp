// The default `type` of a task whose command is shell text: the name of its program.
#pragma once

#include <string>
#include <string_view>

#include "jobs/job_builder.hpp"

namespace weft {

// Remembers the last program, since neighbouring commands mostly run the same.
class TypeOfScript {
 public:
  Text operator()(std::string_view script, JobBuilder& builder);

 private:
  std::string start_;
  Text type_;
};

}  // namespace weft
