gasket_layer(partition USES cluster graph PRIVATE gasket::metis PkgConfig::GASKET_XXHASH)
