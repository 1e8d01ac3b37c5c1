# How everything is compiled for `./dev sanitize` and `./dev fuzz`.
if(WEFT_SANITIZE STREQUAL address)
  set(sanitizers -fsanitize=address,undefined)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
elseif(WEFT_SANITIZE STREQUAL thread)
  set(sanitizers -fsanitize=thread)
  # The sanitizer takes every clone for a fork, and would let a child that shares the agent's memory wreck its
  # state. These are glibc's other names for the two calls, which it does not intercept.
  set_source_files_properties(mpi_agents/exec/spawner.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                              COMPILE_DEFINITIONS "clone=__clone;sigaction=__sigaction")
else()
  message(FATAL_ERROR "WEFT_SANITIZE is address or thread")
endif()
set(CMAKE_CXX_FLAGS_RELEASE -O0)  # Optimising would cost more time than it saves the tests.
add_compile_options(${sanitizers} -gline-tables-only -w)  # Warnings are for `./dev lint` to judge.
add_link_options(${sanitizers})
