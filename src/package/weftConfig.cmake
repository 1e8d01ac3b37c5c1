# find_package(weft) gives the target weft::weft.
enable_language(C)  # To find HDF5.
include(${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/weftTargets.cmake)
