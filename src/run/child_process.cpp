#include "src/run/child_process.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>

namespace weft {
namespace {

const Descriptor& rewound(const Descriptor& file) {
  or_throw(::lseek(file.get(), 0, SEEK_SET), "lseek");
  return file;
}

}  // namespace

ChildProcess::ChildProcess(const std::vector<std::string>& argv, const std::vector<int>& streams) {
  std::vector<char*> words;
  words.reserve(argv.size() + 1);
  for (const std::string& word : argv) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int number = 0; const int stream : streams)
    posix_spawn_file_actions_adddup2(&actions, stream, number++);
  const int error = posix_spawnp(&pid_, argv.front().c_str(), &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + argv.front());
}

ChildProcess::~ChildProcess() {
  signal(SIGKILL);
  wait();
}

void ChildProcess::signal(int number) const {
  if (!status_) ::kill(pid_, number);
}

std::optional<int> ChildProcess::poll() { return reap(WNOHANG); }

int ChildProcess::wait() {
  for (;;) {
    if (const auto status = reap(0)) return *status;
  }
}

std::optional<int> ChildProcess::reap(int flags) {
  if (status_) return status_;
  int how = 0;
  const pid_t ended = ::waitpid(pid_, &how, flags);
  if (ended == 0 || (ended < 0 && errno == EINTR)) return std::nullopt;
  return status_ = WIFSIGNALED(how) ? 128 + WTERMSIG(how) : WEXITSTATUS(how);
}

Reply ask_program(const std::vector<std::string>& argv, std::string_view input) {
  const Descriptor given = file_in_memory(input), output = file_in_memory(), errors = file_in_memory();
  try {
    const int status = ChildProcess(argv, {given.get(), output.get(), errors.get()}).wait();
    return {status, read_all(rewound(output), argv.front()), read_all(rewound(errors), argv.front())};
  } catch (const std::system_error& error) {
    return {.status = 127, .errors = std::string(error.what()) + '\n'};
  }
}

Descriptor file_in_memory(std::string_view content) {
  Descriptor file(or_throw(::memfd_create("weft", MFD_CLOEXEC), "memfd_create"));
  write_all(file, content, "a file in memory");
  rewound(file);
  return file;
}

std::string this_program() { return std::filesystem::read_symlink("/proc/self/exe").string(); }

}  // namespace weft
