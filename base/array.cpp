#include <gasket/base/array.hpp>

#include <sys/mman.h>

#include <cstdint>
#include <new>

namespace gasket {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr std::size_t least_mapped = huge_page / 2;
constexpr std::align_val_t cache_line{64};

constexpr std::size_t round_up(std::size_t bytes) {
  return (bytes + huge_page - 1) & ~(huge_page - 1);
}

}  // namespace

void* allocate_pages(std::size_t bytes) {
  if (bytes < least_mapped) return ::operator new(bytes, cache_line);
  // The kernel gives huge pages only to aligned ranges, so map one page more and trim both ends.
  const std::size_t length = round_up(bytes);
  void* mapped =
      mmap(nullptr, length + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  const auto address = reinterpret_cast<std::uintptr_t>(mapped);
  const std::size_t lead = round_up(address) - address;
  char* start = static_cast<char*>(mapped) + lead;
  if (lead > 0) munmap(mapped, lead);
  munmap(start + length, huge_page - lead);
  madvise(start, length, MADV_HUGEPAGE);
  return start;
}

void free_pages(void* memory, std::size_t bytes) noexcept {
  if (bytes < least_mapped) {
    ::operator delete(memory, cache_line);
  } else {
    munmap(memory, round_up(bytes));
  }
}

}  // namespace gasket
