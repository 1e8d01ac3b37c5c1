// The part of a task's definition that lies in files. This runs before every spawn, so each OS thread
// remembers what it has learnt: a binary costs no system call, and an unchanged script costs one.
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <filesystem>
#include <memory>
#include <span>
#include <unordered_map>

#include "jobs/descriptor.hpp"
#include "jobs/fingerprint.hpp"
#include "jobs/paths.hpp"
#include "jobs/strings.hpp"
#include "jobs/text_index.hpp"

namespace weft {
namespace {

constexpr off_t largest_script_bytes = 64 << 20;
constexpr std::size_t most_remembered = 100'000;

template <class... Numbers>
std::uint64_t hash_numbers(Numbers... numbers) {
  const std::array all{static_cast<std::uint64_t>(numbers)...};
  return hash_text({reinterpret_cast<const char*>(all.data()), sizeof all});
}

std::uint64_t size_and_time(const struct stat& status) {
  return hash_numbers(status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

bool is_file(const std::string& path, struct stat& status) {
  return ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

// A folder stands for every file beneath it: its own time does not change when one of them is edited.
std::uint64_t stamp_of(const std::string& path, struct stat& status) {
  if (!S_ISDIR(status.st_mode)) return size_and_time(status);
  namespace fs = std::filesystem;
  std::uint64_t stamp = 1;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(path, fs::directory_options::skip_permission_denied, error);
       !error && entry != end(entry); entry.increment(error)) {
    if (is_file(entry->path(), status)) stamp += hash_text(entry->path().native(), size_and_time(status));
  }
  return stamp;
}

// A name that no file has is taken for a pattern. 0 if there is nothing.
std::uint64_t stamp_input(const std::string& input) {
  struct stat status{};
  if (::stat(input.c_str(), &status) == 0) return stamp_of(input, status);
  glob_t matches{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> release(&matches, ::globfree);
  if (::glob(input.c_str(), GLOB_NOSORT, nullptr, &matches) != 0) return 0;
  std::uint64_t stamp = 0;
  for (const char* match : std::span(matches.gl_pathv, matches.gl_pathc)) {
    if (::stat(match, &status) == 0) stamp += hash_text(match, stamp_of(match, status));
  }
  return stamp;
}

// The system's scripts and a user's start-up files differ between hosts and change for other reasons. They
// belong to the environment, which is no part of a definition.
bool is_environment(std::string_view path) {
  const auto holds_it = [&](std::string_view folder) { return path.starts_with(folder); };
  return std::ranges::any_of(std::array{"/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/etc/"}, holds_it) ||
         is_one_of(file_name(path), {".bashrc", ".bash_profile", ".profile", ".zshrc"});
}

class ScriptCache {
 public:
  // 0 for a binary, or for a file that is not there.
  std::uint64_t content(const std::string& path) {
    if (is_environment(path)) return 0;
    if (files_.size() > most_remembered) files_.clear();
    File& file = files_[path];
    struct stat status{};
    if (file.is_binary || !is_file(path, status)) return 0;
    const auto version =
        hash_numbers(size_and_time(status), status.st_ino, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
    if (file.version == version) return file.content;
    file = read(path, status);
    // A file written within the clock's tick could change again and keep its times.
    if (std::time(nullptr) > status.st_ctim.tv_sec + 1) file.version = version;
    return file.content;
  }

  std::uint64_t content_of_program(const std::string& name, const Command& command) {
    if (name.find('/') != std::string::npos) return content(name);
    std::string_view folders = command.path;
    const std::uint64_t key = hash_text(name, hash_text(folders, hash_text(command.cwd)));
    if (const auto known = found_.find(key); known != found_.end()) return content(known->second);
    if (found_.size() > most_remembered) found_.clear();
    for (struct stat status{}; !folders.empty();) {
      const std::string_view folder = folders.substr(0, folders.find(':'));
      folders.remove_prefix(std::min(folders.size(), folder.size() + 1));
      const std::string path = path_from(path_from(command.cwd, folder), name);
      if (is_file(path, status) && (status.st_mode & 0111) != 0) return content(found_[key] = path);
    }
    return 0;
  }

 private:
  struct File {
    bool is_binary = false;
    std::uint64_t version = 0;
    std::uint64_t content = 0;
  };

  static File read(const std::string& path, const struct stat& status) {
    try {
      const Descriptor file = open_file(path, O_RDONLY);
      std::array<char, 4> magic{};
      or_throw(::pread(file.get(), magic.data(), magic.size(), 0), path);
      if (std::string_view(magic.data(), magic.size()) == "\177ELF") return {true};
      if (status.st_size > largest_script_bytes) return {false, 0, size_and_time(status)};
      return {false, 0, hash_text(read_all(file, path))};
    } catch (const std::system_error&) {
      return {};  // The task will meet the same fault, and report it.
    }
  }

  std::unordered_map<std::string, File> files_;
  std::unordered_map<std::uint64_t, std::string> found_;
};

}  // namespace

const std::string* missing_input(const Command& command) {
  const auto missing = std::ranges::find_if(command.inputs, [](const std::string& input) {
    return ::access(input.c_str(), F_OK) != 0 && stamp_input(input) == 0;
  });
  return missing == command.inputs.end() ? nullptr : &*missing;
}

std::uint64_t stamp_files(const Command& command) {
  thread_local ScriptCache scripts;
  std::uint64_t stamp = 0;
  for (const auto& input : command.inputs) stamp += hash_text(input, stamp_input(input));
  for (const auto& program : command.programs) stamp += scripts.content_of_program(program, command);
  for (const auto& script : command.interpreted) stamp += scripts.content(script);
  return stamp;
}

}  // namespace weft
