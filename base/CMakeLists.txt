gasket_layer(base PUBLIC TBB::tbb Threads::Threads)
# TBB's templates pass tasks between threads in ways that ThreadSanitizer cannot see.
set_source_files_properties(parallel.cpp PROPERTIES
  COMPILE_OPTIONS -fno-sanitize=thread SKIP_PRECOMPILE_HEADERS ON)
