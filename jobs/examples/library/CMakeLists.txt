cmake_minimum_required(VERSION 3.20)
project(primes CXX)

find_package(weft REQUIRED)
add_executable(primes primes.cpp)
target_link_libraries(primes PRIVATE weft::weft)
