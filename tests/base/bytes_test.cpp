#include <gasket/base/array.hpp>
#include <gasket/base/bytes.hpp>

#include <gtest/gtest.h>

#include <array>
#include <map>
#include <set>
#include <string>
#include <string_view>

namespace gasket {
namespace {

struct Point {
  double x;
  int y;
  bool operator==(const Point&) const = default;
};

struct Profile {
  std::string name;
  std::map<int, std::vector<float>> scores;
  std::optional<Point> home;

  void serialize(auto& archive) { archive(name, scores, home); }
  bool operator==(const Profile&) const = default;
};

struct Nothing {
  bool operator==(const Nothing&) const = default;
};

template <class T>
bool survives(const T& value) {
  const Bytes bytes = to_bytes(value);
  Reader reader(bytes);
  return reader.read<T>() == value && reader.empty();
}

TEST(Bytes, CarryPlainValuesAndStandardTypes) {
  EXPECT_TRUE(survives(Point{0.5, -3}));
  EXPECT_TRUE(survives(std::string("a\0b", 3)));
  EXPECT_TRUE(survives(std::vector<int>()));
  EXPECT_TRUE(survives(std::vector{true, false, true}));
  EXPECT_TRUE(survives(std::vector<Nothing>(3)));
  EXPECT_TRUE(survives(Array<Point>{{1, 2}, {3, 4}}));
  EXPECT_TRUE(survives(std::set<std::string>{"x", ""}));
  EXPECT_TRUE(survives(std::array<std::string, 2>{"x", "y"}));
  EXPECT_TRUE(survives(std::tuple(1, std::string("two"), std::pair(3.0, 'c'))));
  EXPECT_TRUE(survives(std::vector<std::optional<std::string>>{"x", std::nullopt}));
}

TEST(Bytes, CarryTypesThatListTheirMembers) {
  EXPECT_TRUE(survives(std::vector<Profile>{{"ada", {{1, {0.5F}}, {2, {}}}, Point{1, 2}}, {}}));
}

TEST(Bytes, CarryWhatAViewShowsAndNotItsAddress) {
  EXPECT_EQ(to_bytes(std::string_view("abc")), to_bytes(std::string("abc")));
  const std::vector numbers{1, 2, 3};
  EXPECT_EQ(to_bytes(std::span(numbers)), to_bytes(numbers));
}

TEST(Bytes, ReplaceWhatTheTargetHeld) {
  Profile target{"old", {{9, {}}}, Point{}};
  const Bytes bytes = to_bytes(Profile{});
  Reader reader(bytes);
  reader(target);
  EXPECT_EQ(target, Profile{});
}

TEST(Bytes, CutShortAnywhereAreRefused) {
  const Bytes bytes = to_bytes(Profile{"ada", {{1, {0.5F}}}, Point{1, 2}});
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(from_bytes<Profile>(std::span(bytes).first(size)), std::runtime_error) << size;
  }
}

TEST(Bytes, WithAnAbsurdCountAreRefusedBeforeAllocating) {
  const Bytes bytes = to_bytes(std::uint64_t{1} << 61, 0.0);
  EXPECT_THROW(from_bytes<std::vector<double>>(bytes), std::runtime_error);
  EXPECT_THROW(from_bytes<std::vector<std::string>>(bytes), std::runtime_error);
}

}  // namespace
}  // namespace gasket
