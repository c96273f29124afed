// From bars in drawing order to rows: a heading for each subject, then a lane or more for each
// of its predicates. Bars that overlap in time go in separate lanes.

const LANES_TRIED = 32;

export function rowsOf(bars) {
  const rows = [];
  let previous, lanes;
  for (const bar of bars) {
    const newGroup = bar.group !== previous?.group;
    const subject = bar.subject ?? "No subject";
    if (newGroup) rows.push({ heading: subject, bars: [] });
    if (newGroup || bar.topic !== previous.topic) lanes = [];
    let lane = lanes.find(({ bars: drawn }) => drawn.at(-1).validTo <= bar.validFrom);
    if (!lane) {
      lane = { subject, topic: bar.topic, continued: lanes.length > 0, bars: [] };
      rows.push(lane);
      lanes.push(lane);
      if (lanes.length > LANES_TRIED) lanes.shift();
    }
    lane.bars.push(bar);
    previous = bar;
  }
  return rows;
}
