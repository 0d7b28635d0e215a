# A project that builds gasket from the git repository at GASKET_URL, and sets no build type.
cmake_minimum_required(VERSION 3.22)
project(fetches_gasket LANGUAGES CXX)

include(FetchContent)
FetchContent_Declare(gasket GIT_REPOSITORY ${GASKET_URL} GIT_TAG origin/main)
FetchContent_MakeAvailable(gasket)

add_executable(in_memory ${gasket_SOURCE_DIR}/examples/in_memory.cpp)
target_link_libraries(in_memory PRIVATE gasket::gasket)
