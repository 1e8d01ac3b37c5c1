# How everything is compiled for `./dev sanitize` and `./dev fuzz`.
if(WEFT_SANITIZE STREQUAL address)
  set(sanitizers -fsanitize=address,undefined)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
elseif(WEFT_SANITIZE STREQUAL thread)
  set(sanitizers -fsanitize=thread)
else()
  message(FATAL_ERROR "WEFT_SANITIZE is address or thread")
endif()
set(CMAKE_CXX_FLAGS_RELEASE -O0)  # Optimising would cost more time than it saves the tests.
add_compile_options(${sanitizers} -gline-tables-only)
add_link_options(${sanitizers})
