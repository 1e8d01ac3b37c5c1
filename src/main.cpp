// Picks the subcommand, and turns errors into a message and an exit status.
#include <fmt/core.h>

#include <cstdio>
#include <exception>

#include "jobs/input_error.hpp"
#include "src/cli/commands.hpp"

namespace {

void print_usage(std::FILE* to) {
  fmt::print(to, "Usage: weft COMMAND [options]\n\n");
  for (const auto& command : weft::subcommands()) {
    if (command.purpose != nullptr) fmt::print(to, "  {:<10}{}\n", command.name, command.purpose);
}
  fmt::print(to, "\n`weft COMMAND --help` lists a command's options.\n");
}

int dispatch(const weft::Arguments& words) {
  if (words.empty()) {
    print_usage(stderr);
    return 2;
  }
  const std::string& name = words.front();
  if (name == "--help" || name == "-h" || name == "help") {
    print_usage(stdout);
    return 0;
  }
  if (name == "--version") {
    fmt::print("weft {}\n", WEFT_VERSION);
    return 0;
  }
  for (const auto& command : weft::subcommands()) {
    if (name == command.name) return command.run({words.begin() + 1, words.end()});
  }
  throw weft::InputError(fmt::format("unknown command '{}'; `weft --help` lists them", name));
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return dispatch({argv + 1, argv + argc});
  } catch (const weft::InputError& error) {
    fmt::print(stderr, "weft: {}\n", error.what());
    return 2;
  } catch (const std::exception& error) {
    fmt::print(stderr, "weft: {}\n", error.what());
    return 3;
  }
}
