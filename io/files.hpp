// Whole files: read, mapped, and written so that a crash leaves the old one or the new one.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "jobs/image.hpp"

namespace weft {

// These throw std::system_error, naming the file.
std::string read_file(const std::string& path);
Image map_input(const std::string& path);

enum class Durability { cached, synced };

// Only its owner can read the file.
void write_file_atomically(const std::string& path, std::span<const std::byte> bytes,
                           Durability durability = Durability::synced);
void write_file_atomically(const std::string& path, std::string_view text,
                           Durability durability = Durability::synced);

// To an open descriptor, through short writes and signals. `name` is for the error.
void write_all(int descriptor, std::span<const std::byte> bytes, const std::string& name);
// Appends up to `most` bytes to `text`. False at the end of the file.
bool read_more(int descriptor, std::string& text, std::size_t most, const std::string& name);
// Makes the creation or renaming of a file in the folder survive a crash.
void sync_folder(const std::string& path);

}  // namespace weft
