// The least that running /bin/true can cost: vfork, execve and wait on each of some OS threads, and no more.
// Usage: spawn_floor [TASKS [SLOTS]]
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

namespace {

void run_true() {
  std::string program = "/bin/true";
  const std::array<char*, 2> argv{program.data(), nullptr};
  const pid_t child = vfork();  // NOLINT(bugprone-unsafe-functions)
  if (child == 0) {
    execve(argv[0], argv.data(), environ);
    _exit(127);
  }
  waitpid(child, nullptr, 0);
}

}  // namespace

int main(int argc, char** argv) {
  const int tasks = argc > 1 ? std::stoi(argv[1]) : 5000;
  const int slots = argc > 2 ? std::stoi(argv[2]) : 2;
  const auto began = std::chrono::steady_clock::now();
  std::atomic<int> left = tasks;
  std::vector<std::jthread> threads(slots);
  for (auto& thread : threads) {
    thread = std::jthread([&] {
      while (left-- > 0) run_true();
    });
  }
  threads.clear();
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - began;
  std::printf("vfork floor: %.0f tasks/s on %d slots\n", tasks / time.count(), slots);
}
