// What was known before a run began, whatever it was read from.
#pragma once

#include <cstdint>
#include <span>

#include "jobs/predict/observation.hpp"

namespace weft {

class Past {
 public:
  virtual ~Past() = default;
  // The observations of one kind, oldest first. They last as long as this does.
  virtual std::span<const Observation> recall(std::uint32_t kind) = 0;
  // A kind is as a rule the `name_key` of a task's type. If this is true it may be that of its name.
  virtual bool knows_names() const { return false; }
};

}  // namespace weft
