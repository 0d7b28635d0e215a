add_executable(gasket_bench_library EXCLUDE_FROM_ALL library.cpp)
target_link_libraries(gasket_bench_library PRIVATE gasket::gasket)

add_executable(allreduce_bench EXCLUDE_FROM_ALL allreduce.cpp)
target_link_libraries(allreduce_bench PRIVATE gasket::cluster)
