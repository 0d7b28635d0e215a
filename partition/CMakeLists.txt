gasket_layer(partition USES cluster graph PRIVATE fmt::fmt ${GASKET_METIS})
