gasket_layer(engine USES partition PRIVATE PkgConfig::GASKET_XXHASH HEADERS tsl::robin_map
  COLD checkpoint/checkpoints.cpp checkpoint/snapshots.cpp checkpoint/store.cpp
  checkpoint/termination.cpp)
