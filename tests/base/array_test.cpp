#include <gasket/base/array.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <new>
#include <string>

namespace gasket {
namespace {

std::uintptr_t address_of(const Array<char>& array) {
  return reinterpret_cast<std::uintptr_t>(array.data());
}

TEST(Array, KeepsItsElementsAsItGrowsOntoHugePagesAndShrinksBack) {
  Array<int> numbers;
  for (int i = 0; i < 1'500'000; ++i) numbers.push_back(i);
  for (int i = 0; i < 1'500'000; ++i) ASSERT_EQ(numbers[i], i);
  numbers.resize(3);
  numbers.shrink_to_fit();
  EXPECT_EQ(numbers, (Array<int>{0, 1, 2}));
}

TEST(Array, StartsOnACacheLineOrAHugePage) {
  EXPECT_EQ(address_of(Array<char>(3)) % 64, 0);
  EXPECT_EQ(address_of(Array<char>(3'000'001)) % (2 << 20), 0);
}

TEST(Array, SharesNoPageWithAnotherWhenFreedOnesAreReused) {
  std::vector<Array<char>> arrays(5);
  for (std::size_t round = 0; round < 40; ++round) {
    arrays[round * 3 % 5] = Array<char>(900'000 * (1 + round % 7), static_cast<char>(round));
    for (const Array<char>& array : arrays) {
      for (std::size_t i = 0; i < array.size(); i += 4096) ASSERT_EQ(array[i], array.back());
    }
  }
}

TEST(Array, FillsWhenAskedAndConstructsClasses) {
  EXPECT_EQ(std::ranges::count(Array<int>(1000, 7), 7), 1000);
  EXPECT_EQ(Array<std::string>(2).back(), "");
}

TEST(Array, ThatIsTooLargeThrows) {
  EXPECT_THROW(Array<char>(std::size_t{1} << 60), std::bad_alloc);
}

TEST(SharedArray, KeepsItsStorageAlive) {
  SharedArray<int> copy;
  {
    const SharedArray<int> original(Array<int>(1'000'000, 5));
    copy = original;
    EXPECT_EQ(copy.data(), original.data());
  }
  EXPECT_EQ(std::ranges::count(copy, 5), 1'000'000);
}

}  // namespace
}  // namespace gasket
