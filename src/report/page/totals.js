// The totals of all the calls, and of each model.

function totalOf(field) {
  return sum(overview.models.map((model) => model[field]));
}

function figure(name, value) {
  return html("div", "", html("b", "", value), html("span", "soft", name));
}

// The journal has 0 for a cost that was unknown.
function isUnpriced(model) {
  return model.cost === 0 && model.input + model.output > 0;
}

function costFigure() {
  const cost = totalOf("cost");
  if (cost === 0) {
    return figure("cost (unknown)", "\u2013");
  }
  const name = overview.models.some(isUnpriced) ? "cost (some is unknown)" : "cost";
  return figure(name, formatNumber(cost));
}

function modelTable() {
  const headings = [
    "model or tool", "calls", "failed", "tokens in", "tokens out", "cost", "mean time",
  ];
  const lines = overview.models.map((model) => {
    const numbers = [model.calls, model.failed, model.input, model.output];
    const cost = isUnpriced(model) ? "unknown" : formatNumber(model.cost);
    const meanTime = formatDuration(model.seconds / model.calls);
    return [model.name, ...numbers.map(formatNumber), cost, meanTime];
  });
  return tableView("models", headings, lines);
}

function totalsSection() {
  const figures = html("div", "totals", [
    figure("rows with calls", formatNumber(overview.rows)),
    figure("calls", formatNumber(totalOf("calls"))),
    figure("failed", formatNumber(totalOf("failed"))),
    figure("tokens in", formatNumber(totalOf("input"))),
    figure("tokens out", formatNumber(totalOf("output"))),
    costFigure(),
    figure("time at work", formatDuration(overview.timeline.span)),
  ]);
  const scope = html("p", "soft",
    "These count the calls in the journal. A row may also have failed in a tool, or for want of a reply.");
  if (overview.models.length > 1) {
    return [figures, modelTable(), scope];
  }
  return [figures, scope];
}
