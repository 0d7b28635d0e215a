#include <gasket/engine/route.hpp>

#include <gasket/base/radix_sort.hpp>

#include <algorithm>
#include <bit>

namespace gasket {

Route::Route(const Layout& layout, int workers, Edges directions)
    : masters(workers), mirrors(workers), first_master(layout.master_count) {
  if (directions == Edges::none) return;
  for (Index master = layout.interior_count; master < layout.master_count; ++master) {
    for (const Replica& mirror : layout.mirrors_of(master)) {
      if (!overlap(mirror.held, directions)) continue;
      masters[mirror.rank].push_back(master);
      first_master = std::min(first_master, master);
    }
  }
  Index highest = 0;
  for (Index mirror = layout.master_count; mirror < layout.local_count(); ++mirror) {
    const Replica& master = layout.master_of(mirror);
    if (overlap(master.held, directions)) mirrors[master.rank].push_back(mirror);
    highest = std::max(highest, master.local);
  }
  parallel_tasks(workers, [&](std::size_t peer) {
    radix_sort(mirrors[peer], static_cast<int>(std::bit_width(highest)),
               [&](Index mirror) { return layout.master_of(mirror).local; });
  });
}

}  // namespace gasket
