# A project of its own, which builds against an installed gasket.
cmake_minimum_required(VERSION 3.22)
project(gasket_examples LANGUAGES CXX)

find_package(gasket 0.1 REQUIRED)

foreach(example pagerank widest_path shares greedy_color in_memory strengths mixture)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE gasket::gasket)
endforeach()
