find_package(GTest REQUIRED)

# One test program per layer, from the folder that mirrors it.
function(weft_layer_tests folder layer)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  if(sources)
    add_executable(${folder}_tests ${sources})
    target_link_libraries(${folder}_tests PRIVATE ${layer} GTest::gtest_main)
    target_compile_options(${folder}_tests PRIVATE -O0)  # Tests take longer to compile than to run.
    add_test(NAME ${folder} COMMAND ${folder}_tests)
  endif()
endfunction()

weft_layer_tests(jobs weft_jobs)
weft_layer_tests(io weft_io)
weft_layer_tests(mpi_agents weft_agents)
weft_layer_tests(src weft_program)
