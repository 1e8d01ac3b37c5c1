// Finds what a misspelt key, option or name was probably meant to be.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace weft {

// "; did you mean 'x'?" for the nearest of `known`, in spelling or in meaning, or else `otherwise`.
std::string suggestion(std::string_view written, std::span<const std::string_view> known,
                       std::string_view otherwise = "");

}  // namespace weft
