#pragma once

#include <concepts>
#include <limits>
#include <type_traits>
#include <vector>

namespace gasket {

/// How the terms of a gather, or the messages to a vertex, become one. `add` is associative and
/// commutative. It may have overloads for other kinds of term.
///
/// `static constexpr bool exact = true` promises the same bits in any order, which lets messages be
/// added as they come.
template <class C>
concept Combiner = requires(typename C::Type total, const typename C::Type term) {
  { C::identity() } -> std::convertible_to<typename C::Type>;
  C::add(total, term);
};

/// For any type with `+=`, whose zero is `T{}`.
template <class T>
struct Plus {
  using Type = T;
  static constexpr bool exact = std::is_integral_v<T>;
  static T identity() { return T{}; }
  static void add(T& total, const T& term) { total += term; }
};

template <class T>
struct Min {
  using Type = T;
  static constexpr bool exact = true;
  static constexpr T identity() {
    using Limits = std::numeric_limits<T>;
    static_assert(Limits::is_specialized, "gasket::Min needs a type of number");
    return Limits::has_infinity ? Limits::infinity() : Limits::max();
  }
  static void add(T& total, const T& term) { total = term < total ? term : total; }
};

template <class T>
struct Max {
  using Type = T;
  static constexpr bool exact = true;
  static constexpr T identity() {
    using Limits = std::numeric_limits<T>;
    static_assert(Limits::is_specialized, "gasket::Max needs a type of number");
    return Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
  }
  static void add(T& total, const T& term) { total = total < term ? term : total; }
};

/// Keeps every term. Their order depends on the workers, so sort them if it matters.
template <class T>
struct Collect {
  using Type = std::vector<T>;
  static Type identity() { return {}; }
  static void add(Type& total, const T& term) { total.push_back(term); }
  static void add(Type& total, const Type& terms) {
    total.insert(total.end(), terms.begin(), terms.end());
  }
};

/// Stands in for whatever a program does not declare.
struct Nothing {
  void operator+=(Nothing /*other*/) {}
  bool operator==(const Nothing&) const = default;
};

}  // namespace gasket
