// <triage-chart> draws the description inside it (see triage/web/charts.py), wherever and whenever it enters the page.

const DEFAULT_TONES = ["accent", "warn", "other", "good", "bad", "muted"];
const DOTTED_LINE_POINTS = 40; // Longer lines read better without a dot on each point.

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
// ECharts reads {style|text} as markup. A zero-width space keeps users' text out of that.
const plain = (text) => String(text).replaceAll("{", "{\u200b");

const precise = new Intl.NumberFormat("en", { maximumFractionDigits: 2, maximumSignificantDigits: 3, roundingPriority: "morePrecision" });
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 5 });
const percent = new Intl.NumberFormat("en", { style: "percent", maximumSignificantDigits: 3 });

function written(value, axis) {
  if (axis.kind === "category") return plain(value);
  if (axis.kind === "percent") return percent.format(value);
  if (axis.kind === "date") return new Date(value).toISOString().slice(0, 10);
  if (axis.kind === "time") return new Date(value).toISOString().slice(0, 19).replace("T", " ");
  return precise.format(value);
}

function axisOption(axis, vertical) {
  const type = { time: "time", date: "time", category: "category" }[axis.kind] ?? (axis.log ? "log" : "value");
  const label = (value) => (axis.kind === "number" && Math.abs(value) >= 1e6 ? compact.format(value) : written(value, axis));
  const calendar = { year: "{d} {MMM} {yyyy}", month: "{d} {MMM}", day: "{d} {MMM}" };
  return {
    type,
    name: plain(axis.title),
    nameLocation: "middle",
    nameGap: vertical ? 40 : 26,
    nameTextStyle: { color: colour("muted") },
    min: axis.low,
    max: axis.high,
    scale: !axis.from_zero,
    minInterval: axis.kind === "date" ? 86_400_000 : axis.whole ? 1 : undefined,
    splitNumber: vertical && axis.high !== 1 ? 4 : 5,
    ...(axis.kind === "time" && { boundaryGap: ["2%", "2%"] }),
    axisLine: { show: !vertical, onZero: false, lineStyle: { color: colour("line-strong") } },
    axisTick: { show: false },
    axisLabel: { color: colour("muted"), fontSize: 11, hideOverlap: true, width: 140, overflow: "truncate", formatter: type === "time" ? calendar : label },
    splitLine: { show: vertical, lineStyle: { color: colour("line") } },
  };
}

function seriesOptions(series, index) {
  const color = colour(series.tone ?? DEFAULT_TONES[index % DEFAULT_TONES.length]);
  const common = { id: `${index}`, name: plain(series.name), color, data: series.points, yAxisIndex: series.right ? 1 : 0 };
  if (series.kind === "bar") return [{ ...common, type: "bar", stack: series.stacked ? "bars" : undefined, barMaxWidth: 36, barCategoryGap: "15%", itemStyle: { opacity: series.tone === "muted" ? 0.45 : 1 } }];
  if (series.kind === "dots") return [{ ...common, type: "scatter", symbolSize: series.points.length > 100 ? 5 : 8, itemStyle: { opacity: 0.65 } }];
  if (series.kind === "highlight") {
    return [{ ...common, type: "scatter", symbolSize: 13, z: 5, itemStyle: { opacity: 1, borderColor: colour("surface"), borderWidth: 2 } }];
  }
  if (series.kind === "band") {
    // A band is an unseen line along its floor, with its height stacked on top.
    const edge = { ...common, type: "line", stack: `band${index}`, stackStrategy: "all", symbol: "none", lineStyle: { opacity: 0 }, z: 1 };
    const heights = series.points.map(([x, low, high]) => [x, low === null || high === null ? null : high - low]);
    return [
      { ...edge, id: `floor${index}`, data: series.points.map(([x, low]) => [x, low]) },
      { ...edge, data: heights, areaStyle: { opacity: 0.16 } },
    ];
  }
  return [{
    ...common,
    type: "line",
    step: series.kind === "steps" && "end",
    symbol: "circle",
    symbolSize: 5,
    showSymbol: series.kind !== "dashes" && series.points.length <= DOTTED_LINE_POINTS,
    lineStyle: { width: series.kind === "dashes" ? 1.25 : 1.75, type: series.kind === "dashes" ? "dashed" : "solid" },
  }];
}

function legendEntry({ name, kind }) {
  const stroke = "path://M0 0h14v2H0z";
  const icon = { band: "roundRect", bar: "roundRect", dashes: "path://M0 0h5v2H0zM9 0h5v2H9z", line: stroke, steps: stroke }[kind];
  return { name: plain(name), icon: icon ?? "circle", itemStyle: { opacity: kind === "band" ? 0.3 : "inherit", borderWidth: 0 } };
}

function annotations({ marks, spans }) {
  const style = ({ label, tone }) => ({ formatter: () => plain(label), color: colour(tone), fontSize: 11 });
  return {
    type: "line",
    markLine: {
      silent: true,
      symbol: "none",
      precision: -1,
      data: marks.map((mark) => ({
        ...(mark.x === null ? { yAxis: mark.y } : { xAxis: mark.x }),
        label: { ...style(mark), position: mark.x === null ? "insideStartTop" : "end" },
        lineStyle: { color: colour(mark.tone) },
      })),
    },
    markArea: {
      silent: true,
      data: spans.map((span) => [
        { xAxis: span.start, label: style(span), itemStyle: { color: colour(span.tone), opacity: 0.14 } },
        { xAxis: span.end },
      ]),
    },
  };
}

function tooltipText(chart, hovered) {
  const [position, measure] = chart.horizontal ? [1, 0] : [0, 1];
  const points = [hovered].flat().filter(({ seriesId, value }) => chart.series[seriesId] && value[measure] !== null);
  const lines = points.map(({ seriesId, dataIndex, marker, seriesName }) => {
    const series = chart.series[seriesId];
    const values = series.points[dataIndex].slice(1).map((value) => written(value, series.right ? chart.right : chart.y));
    return `${marker}${seriesName}  ${values.join(" to ")}`;
  });
  return points.length ? [written(points[0].value[position], chart.x), ...lines].join("\n") : "";
}

function chartOption(chart) {
  const hasLegend = chart.series.length > 1;
  const series = chart.series.flatMap(seriesOptions);
  const axes = chart.horizontal
    ? { xAxis: { ...axisOption(chart.y, false), splitLine: { lineStyle: { color: colour("line") } } }, yAxis: { ...axisOption(chart.x, true), inverse: true, splitLine: { show: false } } }
    : { xAxis: axisOption(chart.x, false), yAxis: [axisOption(chart.y, true), ...(chart.right ? [{ ...axisOption(chart.right, true), splitLine: { show: false } }] : [])] };
  if (chart.horizontal) for (const each of series) each.data = each.data.map(([x, y]) => [y, x]);
  return {
    ...axes,
    animation: false,
    useUTC: true, // Times arrive as the dataset's wall clock, which the browser must not shift.
    textStyle: { fontFamily: getComputedStyle(document.body).fontFamily },
    grid: { left: 4, right: 16, top: 22, bottom: hasLegend ? 28 : 4, outerBoundsMode: "same", outerBoundsContain: "all" },
    legend: {
      show: hasLegend,
      type: "scroll",
      data: chart.series.map(legendEntry),
      bottom: 0,
      padding: 2,
      itemWidth: 14,
      itemHeight: 9,
      itemGap: 16,
      textStyle: { color: colour("muted") },
    },
    tooltip: {
      renderMode: "richText", // The HTML tooltip needs inline styles, which the content policy forbids.
      trigger: chart.series.some(({ kind }) => kind === "dots") ? "item" : "axis",
      confine: true,
      backgroundColor: colour("surface"),
      borderColor: colour("line-strong"),
      textStyle: { color: colour("ink"), fontSize: 12 },
      formatter: (hovered) => tooltipText(chart, hovered),
    },
    series: [...series, annotations(chart)],
  };
}

class Chart extends HTMLElement {
  #chart;
  #resizes = new ResizeObserver(() => this.#fit());
  #draw = () => this.#chart.setOption(chartOption(JSON.parse(this.querySelector("script").textContent)), true);

  async connectedCallback() {
    await import("../vendor/echarts/echarts.common.min.js");
    if (this.isConnected) this.#resizes.observe(this);
  }

  disconnectedCallback() {
    this.#resizes.disconnect();
    document.removeEventListener("themechange", this.#draw);
    this.#chart?.dispose();
    this.#chart = undefined;
  }

  #fit() {
    if (matchMedia("print").matches) return;
    if (this.#chart) return this.#chart.resize();
    this.#chart = echarts.init(this.querySelector("div"));
    this.#draw();
    document.addEventListener("themechange", this.#draw);
  }
}

customElements.define("triage-chart", Chart);
