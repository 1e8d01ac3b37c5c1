#include "src/cli/commands.hpp"

namespace weft {

const std::vector<Subcommand>& subcommands() {
  static const std::vector<Subcommand> all = {
      {"predict", "predict costs from a table, or replay a batch log", predict_command},
  };
  return all;
}

}  // namespace weft
