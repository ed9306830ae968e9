// One moment: the screen, what each rule makes of it, and the sidebar.

/**
 * @param {View} view
 * @param {(chosen: Chosen | null) => void} choose
 */
function showMoment(view, choose) {
  const { chosen, columns } = view;
  byId("moment").style.setProperty("--columns", String(columns));
  fill(byId("title"), view.title.map(markedText));
  fill(byId("screen"), view.screen.map(markedText));
  fill(byId("sidebar"), view.sidebar.map(sidebarLine));
  fill(byId("winner"), explanation(view));
  const marked = chosen ? `${chosen.kind} ${chosen.name}` : view.moment.rule && `rule ${view.moment.rule}`;
  byId("marking").textContent = marked ? `marked for the ${marked}` : "";

  /** @type {(item: Chosen, attributes: Record<string, string>, children: (Node | string)[]) => HTMLElement} */
  const toggle = (item, attributes, children) => {
    const isChosen = chosen?.kind === item.kind && chosen.name === item.name;
    return choice({ ...attributes, "aria-pressed": String(isChosen) }, children, () => choose(isChosen ? null : item));
  };
  const rules = view.rules.map(({ id, state, priority, passes, why }) => {
    const attributes = {
      class: passes ? "passes" : "",
      "data-state": state,
      title: `${id}: ${state}, priority ${priority}`,
    };
    return toggle({ kind: "rule", name: id }, attributes, [make("span", {}, [id]), make("span", {}, [why])]);
  });
  fill(byId("rules"), rules);
  const regions = view.regions.map(({ name, present }) =>
    toggle({ kind: "region", name }, present ? {} : { class: "absent", title: "Absent from this screen" }, [name]),
  );
  fill(byId("regions"), regions);
}

/** @param {View} view */
function explanation({ moment, rules }) {
  const winner = rules.find((rule) => rule.id === moment.rule);
  const says = winner ? [make("b", {}, [winner.id]), " wins, and says ", stateName(winner.state)] : ["No rule holds"];
  return [...says, ". The state is ", stateName(moment.state), "."];
}

/** @param {Piece} piece */
function markedText({ text, mark }) {
  return mark === "plain" ? text : make("mark", { class: mark }, [text]);
}

/** @param {Cell[]} cells */
function sidebarLine(cells) {
  const styled = (/** @type {Cell} */ { text, colour, bold, faint }) => {
    const classes = [colour !== null && `colour-${colour}`, bold && "bold", faint && "faint"];
    return make("span", { class: classes.filter(Boolean).join(" ") }, [text]);
  };
  return make("div", {}, cells.map(styled));
}
