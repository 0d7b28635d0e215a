gasket_layer(graph USES base
  PRIVATE fmt::fmt tsl::robin_map Boost::iostreams PkgConfig::GASKET_ZSTD PkgConfig::GASKET_XXHASH)
