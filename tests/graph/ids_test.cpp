#include <gasket/graph/ids.hpp>

#include <gasket/base/random.hpp>

#include <gtest/gtest.h>

#include <set>

namespace gasket {
namespace {

TEST(ParseId, TakesPlainDecimalsOnly) {
  EXPECT_EQ(parse_id("0"), 0);
  EXPECT_EQ(parse_id("7.00"), 7);
  EXPECT_EQ(parse_id("18446744073709551615"), 18446744073709551615U);
  for (const char* text :
       {"", "007", "-1", "+1", "7.", "7.5", "1e3", " 1", "18446744073709551616"}) {
    EXPECT_EQ(parse_id(text), std::nullopt) << text;
  }
}

TEST(Ids, FindsAnIdByItsSpelling) {
  const Ids numbers(Array<std::uint64_t>{2, 10, 30});
  EXPECT_EQ(numbers.find("10.0"), 1);
  for (const char* absent : {"1", "11", "31", "ann"}) EXPECT_EQ(numbers.find(absent), no_index);

  Ids names(IdKind::names);
  for (const char* name : {"007", "7", "ann"}) names.add_name(name);
  EXPECT_EQ(names.find("7"), 1);
  EXPECT_EQ(names.find("7.0"), no_index);
}

/// Checks merge_ids against a std::set, for short lists and for some that take several threads.
template <class Draw>
void expect_merges(IdKind kind, const Draw& draw) {
  Random random(1);
  for (const int size : {0, 1, 40, 500, 20'000}) {
    std::vector<Ids> lists(3, Ids(kind));
    std::set<std::string> distinct;
    for (Ids& list : lists) {
      for (int i = 0; i < size; ++i) {
        draw(list, random);
        distinct.insert(list.text(i));
      }
    }
    const auto [ids, positions] = merge_ids(lists);
    ASSERT_EQ(ids.size(), distinct.size());
    for (std::size_t i = 1; i < ids.size(); ++i) ASSERT_TRUE(ids.before(i - 1, ids, i));
    for (std::size_t list = 0; list < lists.size(); ++list) {
      for (int i = 0; i < size; ++i) ASSERT_EQ(ids.text(positions[list][i]), lists[list].text(i));
    }
  }
}

TEST(MergeIds, SortsNumbersByValue) {
  expect_merges(IdKind::numbers, [](Ids& list, Random& random) {
    const std::uint64_t shift = random() % 64;
    list.add_number(random() >> shift);
  });
}

TEST(MergeIds, SortsNamesByBytesHoweverLongTheirCommonStart) {
  expect_merges(IdKind::names, [](Ids& list, Random& random) {
    std::string name(std::array{0, 6, 7, 14, 400}[random() % 5], 'p');
    for (std::uint64_t length = random() % 10; length > 0; --length)
      name += "\0a\xe9"[random() % 3];
    list.add_name(name);
  });
}

}  // namespace
}  // namespace gasket
