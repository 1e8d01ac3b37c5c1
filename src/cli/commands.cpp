#include "src/cli/commands.hpp"

namespace weft {

const std::vector<Subcommand>& subcommands() {
  static const std::vector<Subcommand> all = {};
  return all;
}

}  // namespace weft
