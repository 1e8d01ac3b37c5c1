# Each .cpp file here is a libFuzzer program.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE weft_io)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
