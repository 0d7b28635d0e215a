#include <gasket/apps/report/charts.hpp>

#include <gasket/apps/console.hpp>
#include <gasket/apps/quantities.hpp>

#include <algorithm>
#include <array>
#include <cmath>

namespace gasket::report {
namespace {

constexpr std::array curve_styles = {"first", "second", "third"};
constexpr int most_ticks = 5;

/// 1, 2 or 5 times a power of ten.
double round_step(double at_least) {
  const double power = std::pow(10, std::floor(std::log10(at_least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= at_least) return factor * power;
  }
  return 10 * power;
}

/// The upright axis, from one tick to another.
class Scale {
 public:
  Scale(double least, double most, bool logarithmic) : logarithmic_(logarithmic) {
    const double low = warp(least);
    const double high = warp(most);
    const double size = std::max(std::abs(low), std::abs(high));
    const double span = std::max({high - low, size * 1e-6, 1e-300});
    step_ = logarithmic ? std::ceil(span / most_ticks) : round_step(span / most_ticks);
    if (!logarithmic && size == 0) step_ = 1;
    bottom_ = std::floor(low / step_);
    steps_ = std::max(1, static_cast<int>(std::ceil(high / step_) - bottom_));
  }

  /// As a percentage, from the top.
  double place(double value) const {
    return 100 * (1 - (((warp(value) / step_) - bottom_) / steps_));
  }

  Html grid(std::string (*label)(double)) const {
    Html lines;
    for (int i = 0; i <= steps_; ++i) {
      const double tick = (bottom_ + i) * step_;
      lines += markup(R"(<line x2="100%" y1="{0:.2f}%" y2="{0:.2f}%"/>)"
                      R"(<text class="y" x="-8" y="{0:.2f}%">{1}</text>)",
                      100 - (100.0 * i / steps_), label(logarithmic_ ? std::pow(10, tick) : tick));
    }
    return lines;
  }

 private:
  double warp(double value) const { return logarithmic_ ? std::log10(value) : value; }

  bool logarithmic_;
  double step_;
  double bottom_;  // in steps
  int steps_;
};

std::string tick_text(double value) {
  const double size = std::abs(value);
  for (const auto& [unit, letter] : {std::pair(1e9, 'G'), {1e6, 'M'}, {1e3, 'k'}}) {
    if (size >= unit && size < 1e3 * unit) return fmt::format("{:.7g}{}", value / unit, letter);
  }
  return fmt::format("{:.7g}", value + 0.0);  // which is never -0
}

Html x_label(double place, std::string_view text) {
  return markup(R"(<text class="x" x="{:.2f}%" y="100%" dy="18">{}</text>)", place, text);
}

Html figure(std::string_view description, const Html& drawing, std::string_view x_title) {
  return markup(R"(<figure><svg role="img" aria-label="{}">{}</svg>)"
                "<figcaption>{}</figcaption></figure>",
                description, drawing, x_title);
}

using Point = Progress::Curve::Point;

Html draw_curve(const std::vector<Point>& points, const char* style, const Scale& scale,
                double last_round) {
  constexpr std::size_t most_dots = 40;
  Html path;
  Html dots;
  for (const Point& point : points) {
    const double x = 100 * static_cast<double>(point.round) / last_round;
    const double y = scale.place(point.value);
    path += markup("{:.2f},{:.2f} ", x, y);
    if (points.size() > most_dots && &point != &points.back()) continue;
    dots +=
        markup(R"(<circle cx="{:.2f}%" cy="{:.2f}%" r="2.5"><title>round {}: {}</title></circle>)",
               x, y, point.round, number_text(point.value, 6));
  }
  return markup(R"(<g class="{}"><svg viewBox="0 0 100 100" preserveAspectRatio="none">)"
                R"(<polyline points="{}"/></svg>{}</g>)",
                style, path, dots);
}

}  // namespace

Html line_chart(std::span<const Progress::Curve> curves) {
  std::vector<double> values;
  std::uint64_t rounds = 1;
  for (const Progress::Curve& curve : curves) {
    for (const Point& point : curve.points) {
      if (std::abs(point.value) < 1e300) values.push_back(point.value);
      rounds = std::max(rounds, point.round);
    }
  }
  if (values.empty()) return {};
  std::ranges::sort(values);
  // A residual may end at 0, which a logarithmic scale has to leave out.
  const auto positive = std::ranges::upper_bound(values, 0.0);
  const bool logarithmic =
      values[0] >= 0 && positive != values.end() && values.back() > 100 * *positive;
  const double least = logarithmic ? *positive : values[0];
  const Scale scale(least, values.back(), logarithmic);

  const auto last_round = static_cast<double>(rounds);
  const auto step = static_cast<std::uint64_t>(round_step(std::max(1.0, last_round / most_ticks)));
  Html drawing = scale.grid(tick_text);
  for (std::uint64_t round = 0; round <= rounds; round += step) {
    drawing += x_label(100 * static_cast<double>(round) / last_round, grouped(round));
  }
  Html legend;
  for (std::size_t i = 0; i < curves.size(); ++i) {
    const char* style = curve_styles.at(i % curve_styles.size());
    std::vector<Point> points = curves[i].points;
    const double last_value = points.back().value;
    std::erase_if(points, [&](const Point& point) {
      return !(point.value >= least && point.value <= values.back());
    });
    drawing += draw_curve(points, style, scale, last_round);
    legend +=
        key(style, fmt::format("{}, ending at {}", curves[i].measure, number_text(last_value)));
  }
  return markup(R"(<p class="legend">{}</p>{})", legend,
                figure(curves[0].measure + " by round", drawing, "round"));
}

Html degree_chart(std::span<const std::uint64_t> histogram) {
  if (histogram.empty()) return {};
  const std::size_t first = histogram[0] == 0 ? 1 : 0;
  const std::size_t bins = std::max<std::size_t>(histogram.size() - first, 6);
  const std::size_t label_every = (bins + 5) / 6;
  const double width = 100 / static_cast<double>(bins);
  const Scale scale(1, std::max(10.0, static_cast<double>(std::ranges::max(histogram))), true);
  Html drawing = scale.grid(short_count);
  for (std::size_t bin = first; bin < first + bins; ++bin) {
    const std::uint64_t least = (std::uint64_t{1} << bin) / 2;
    const double left = width * static_cast<double>(bin - first);
    if ((bin - first) % label_every == 0) {
      drawing +=
          x_label(left, least < 10000 ? grouped(least) : short_count(static_cast<double>(least)));
    }
    if (bin >= histogram.size() || histogram[bin] == 0) continue;
    const double top = std::min(98.5, scale.place(static_cast<double>(histogram[bin])));
    const std::string degrees = grouped(least) + (bin < 2 ? "" : " to " + grouped((2 * least) - 1));
    drawing += markup(R"(<rect class="first" x="{:.2f}%" y="{:.2f}%" width="{:.2f}%" )"
                      R"(height="{:.2f}%"><title>degree {}: {}</title></rect>)",
                      left + (0.06 * width), top, 0.88 * width, 100 - top, degrees,
                      counted(histogram[bin], "vertex", "vertices"));
  }
  return markup(R"(<p class="legend">{}</p>{})", key("first", "vertices"),
                figure("Vertices by degree", drawing, "degree, in and out together"));
}

Html bar(const std::vector<Segment>& segments, double full) {
  Html parts;
  for (const auto [style, amount] : segments) {
    if (!(amount > 0 && full > 0)) continue;
    parts += markup(R"(<i class="{}" style="width:{:.2f}%"></i>)", style,
                    100 * std::min(1.0, amount / full));
  }
  return markup(R"(<div class="bar">{}</div>)", parts);
}

Html key(const char* style, std::string_view label) {
  return markup(R"(<span><i class="{}"></i>{}</span>)", style, label);
}

std::string number_text(double value, int digits) {
  const double size = std::abs(value);
  if (size < 1e15 && (size == std::floor(size) || size >= std::pow(10, digits - 1))) {
    return (value < 0 ? "-" : "") + grouped(std::llround(size));
  }
  return fmt::format("{:.{}g}", value, digits);
}

}  // namespace gasket::report
