# Every dependency is a package of the distribution; scripts/packages.txt names them.
find_package(Threads REQUIRED)
find_package(TBB 2021 REQUIRED)
find_package(fmt 8 REQUIRED)
find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS iostreams)
find_package(tsl-robin-map REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
find_package(CLI11 2 REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(GASKET_ZMQ REQUIRED IMPORTED_TARGET libzmq)
pkg_check_modules(GASKET_ZSTD REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(GASKET_XXHASH REQUIRED IMPORTED_TARGET libxxhash)
find_library(GASKET_METIS metis REQUIRED)
