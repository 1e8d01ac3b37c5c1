// How board operations reach their owner.
#pragma once

#include <cstdint>

namespace weft {

enum class WindowKind : std::uint8_t { automatic, shared, rma, message };

}  // namespace weft
