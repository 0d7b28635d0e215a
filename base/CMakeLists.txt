gasket_layer(base PUBLIC TBB::tbb Threads::Threads)
