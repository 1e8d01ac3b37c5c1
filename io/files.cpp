#include "io/files.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "jobs/descriptor.hpp"

namespace weft {
namespace {

[[noreturn]] void fail(const char* verb, const std::string& path) {
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), std::string("cannot ") + verb + " " + path);
}

Descriptor open_to_read(const std::string& path) {
  Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.get() < 0) fail("read", path);
  return file;
}

}  // namespace

bool read_more(int descriptor, std::string& text, std::size_t most, const std::string& name) {
  const std::size_t had = text.size();
  text.resize(had + most);
  const ssize_t got = TEMP_FAILURE_RETRY(::read(descriptor, text.data() + had, most));
  if (got < 0) fail("read", name);
  text.resize(had + got);
  return got > 0;
}

std::string read_file(const std::string& path) {
  const Descriptor file = open_to_read(path);
  std::string text;
  while (read_more(file.get(), text, 1 << 16, path)) {
  }
  return text;
}

Image map_input(const std::string& path) {
  const Descriptor file = open_to_read(path);
  struct stat status{};
  if (::fstat(file.get(), &status) != 0) fail("read", path);
  const auto size = static_cast<std::size_t>(status.st_size);
  if (size == 0) return {};
  void* start = ::mmap(nullptr, size, PROT_READ, MAP_SHARED, file.get(), 0);
  if (start == MAP_FAILED) fail("map", path);
  return {std::shared_ptr<void>(start, [size](void* mapped) { ::munmap(mapped, size); }),
          {static_cast<const std::byte*>(start), size}};
}

void write_all(int descriptor, std::span<const std::byte> bytes, const std::string& name) {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(::write(descriptor, bytes.data(), bytes.size()));
    if (written < 0) fail("write", name);
    bytes = bytes.subspan(written);
  }
}

void sync_folder(const std::string& path) {
  // Some network file systems cannot sync a folder, and need not.
  if (::fsync(open_to_read(path).get()) != 0 && errno != EINVAL) fail("sync", path);
}

void write_file_atomically(const std::string& path, std::span<const std::byte> bytes, Durability durability) {
  const std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
  std::string draft = folder / ".draft-XXXXXX";
  const Descriptor file(::mkostemp(draft.data(), O_CLOEXEC));
  if (file.get() < 0) fail("write", path);
  try {
    write_all(file.get(), bytes, path);
    if (durability == Durability::synced && ::fsync(file.get()) != 0) fail("write", path);
    if (::rename(draft.c_str(), path.c_str()) != 0) fail("write", path);
  } catch (const std::system_error&) {
    ::unlink(draft.c_str());
    throw;
  }
  if (durability == Durability::synced) sync_folder(folder);
}

void write_file_atomically(const std::string& path, std::string_view text, Durability durability) {
  write_file_atomically(path, std::as_bytes(std::span(text)), durability);
}

}  // namespace weft
