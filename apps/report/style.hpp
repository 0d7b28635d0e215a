#pragma once

namespace gasket::report {

/// A pattern for `markup`, and so with its braces doubled.
inline constexpr char style_sheet[] = R"(
:root {{ color-scheme: light dark; --page: #f4f5f7; --card: #fff; --ink: #1b2230; --faint: #5d6778;
  --rule: #e2e5ea; --wash: #eef1f5; --first: #2f6fde; --second: #e08a1e; --third: #1f9d7a;
  --idle: #aab3c2 }}
@media (prefers-color-scheme: dark) {{
  :root {{ --page: #11151c; --card: #1a202a; --ink: #e6eaf0; --faint: #98a3b5; --rule: #2b3441;
    --wash: #242c39; --first: #6aa1ff; --second: #f0a94a; --third: #45c4a0; --idle: #566174 }}
}}
* {{ box-sizing: border-box }}
body {{ margin: 0 auto; padding: 28px 20px; max-width: 1080px; background: var(--page);
  color: var(--ink); font: 14px/1.5 system-ui, sans-serif; font-variant-numeric: tabular-nums }}
h1 {{ margin: 0; font-size: 26px; line-height: 1.2 }}
h2 {{ margin: 0 0 10px; font-size: 15px }}
p, ul {{ margin: 6px 0 0 }}
ul {{ padding-left: 20px }}
code, pre {{ font: 12.5px/1.6 ui-monospace, monospace }}
code {{ padding: 1px 5px; border-radius: 4px; background: var(--wash) }}
pre {{ margin: 0; white-space: pre-wrap }}
pre.line {{ padding-left: 2ch; text-indent: -2ch }}
h1, pre, code, dd, dt, .text {{ overflow-wrap: anywhere }}
header p, header pre, footer, dt, th, figcaption, .legend, .aside {{ color: var(--faint) }}
header pre {{ margin-top: 6px }}
footer {{ margin-top: 16px; font-size: 12px; text-align: center }}

main, dl {{ display: flex; flex-wrap: wrap; gap: 14px }}
section, dl div {{ background: var(--card); border: 1px solid var(--rule); border-radius: 10px }}
section {{ flex: 1 1 400px; min-width: 0; padding: 16px 18px }}
section.wide {{ flex-basis: 100% }}
section.verdict {{ flex-basis: 100%; border-left: 4px solid var(--first) }}
dl {{ margin: 18px 0 14px }}
dl div {{ flex: 1 1 auto; min-width: 110px; padding: 10px 18px }}
dt {{ font-size: 12px }}
dd {{ margin: 0; font-size: 20px; font-weight: 600 }}

.scroll {{ overflow-x: auto }}
table {{ width: 100%; border-collapse: collapse }}
th, td {{ padding: 3px 0 3px 14px; text-align: right; white-space: nowrap }}
th {{ font-size: 12px; font-weight: 400 }}
tr + tr td {{ border-top: 1px solid var(--rule) }}
th:first-child, td:first-child {{ padding-left: 0 }}
.label, .text {{ text-align: left }}
td.text {{ min-width: 9ch; white-space: pre-wrap }}
td.gauge {{ width: 45%; min-width: 70px }}
.excerpt td.gauge {{ width: 25%; min-width: 40px }}

.first {{ color: var(--first) }}
.second {{ color: var(--second) }}
.third {{ color: var(--third) }}
.idle {{ color: var(--idle) }}
.gap {{ color: transparent }}
i {{ background: currentColor; print-color-adjust: exact }}
.bar {{ display: flex; height: 10px }}
.bar i {{ min-width: 1px; border-radius: 2px }}
.legend {{ display: flex; flex-wrap: wrap; gap: 0 16px; margin: 0 0 6px; font-size: 12px }}
.legend i {{ display: inline-block; width: 10px; height: 10px; margin-right: 6px; border-radius: 2px }}
.aside {{ margin-top: 10px; font-size: 12.5px }}

figure {{ margin: 14px 12px 0 58px }}
figure + .legend {{ margin-top: 12px }}
figcaption {{ margin-top: 22px; font-size: 12px; text-align: center }}
figure > svg {{ display: block; width: 100%; height: 200px }}
svg {{ overflow: visible }}
line {{ stroke: var(--rule) }}
text {{ fill: var(--faint); font-size: 11px }}
text.x {{ text-anchor: middle }}
text.y {{ text-anchor: end; dominant-baseline: middle }}
polyline {{ fill: none; stroke: currentColor; stroke-width: 2; vector-effect: non-scaling-stroke }}
circle, rect {{ fill: currentColor }}
@media (max-width: 480px) {{
  body {{ padding: 18px 10px }}
  main, dl {{ gap: 8px }}
  section, dl div {{ padding-inline: 12px }}
}}
@media print {{ section {{ break-inside: avoid }} }}
)";

}  // namespace gasket::report
