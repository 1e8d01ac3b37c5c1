# A shared HDF5 brings in curl and TLS, and loading them takes longer than the rest of a short run. So the
# program takes what it calls from the archive, if there is one that links. Users of the library keep theirs.
include(CheckCSourceCompiles)

function(weft_prefer_static_hdf5 program)
  list(GET HDF5_C_LIBRARIES 0 shared)
  string(REGEX REPLACE "\\.so$" ".a" archive "${shared}")
  if(NOT EXISTS "${archive}")
    return()
  endif()
  set(CMAKE_REQUIRED_LIBRARIES "${archive}" HDF5::HDF5)
  check_c_source_compiles("#include <hdf5.h>\nint main(void) { return H5open(); }" WEFT_STATIC_HDF5)
  if(WEFT_STATIC_HDF5)
    target_link_libraries(${program} PRIVATE weft_io "${archive}")
    target_link_options(${program} PRIVATE LINKER:--as-needed)
    # HDF5's licence asks that its notice goes with every copy.
    install(FILES /usr/share/doc/libhdf5-dev/copyright RENAME copyright.hdf5 TYPE DOC OPTIONAL)
  endif()
endfunction()
