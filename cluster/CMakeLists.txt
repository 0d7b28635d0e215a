gasket_layer(cluster USES base PRIVATE fmt::fmt PkgConfig::GASKET_ZMQ)
