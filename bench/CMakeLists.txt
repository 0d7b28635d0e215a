add_executable(gasket_library_bench library.cpp)
target_link_libraries(gasket_library_bench PRIVATE gasket::gasket)
