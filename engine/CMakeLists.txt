gasket_layer(engine USES partition PRIVATE fmt::fmt tsl::robin_map)
