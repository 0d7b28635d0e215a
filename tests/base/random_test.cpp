#include <gasket/base/random.hpp>

#include <gtest/gtest.h>

#include <array>
#include <random>
#include <set>

namespace gasket {
namespace {

static_assert(std::uniform_random_bit_generator<Random>);

TEST(Random, MixesAsSplitMix64Does) { EXPECT_EQ(mix(0), 0xe220a8397b1dcdaf); }

TEST(Random, GivesEachSeedAndStreamNumbersOfItsOwn) {
  std::set<std::uint64_t> drawn;
  for (int seed = 0; seed < 20; ++seed) {
    for (int stream = 0; stream < 20; ++stream) {
      Random random(seed, stream);
      for (int i = 0; i < 20; ++i) drawn.insert(random());
    }
  }
  EXPECT_EQ(drawn.size(), 20 * 20 * 20);
}

TEST(Random, SpreadsRealsEvenlyBelowOne) {
  std::array<int, 10> tenths{};
  Random random(1);
  for (int i = 0; i < 100'000; ++i) ++tenths.at(static_cast<int>(10 * random.real()));
  for (const int count : tenths) EXPECT_NEAR(count, 10'000, 400);
}

}  // namespace
}  // namespace gasket
