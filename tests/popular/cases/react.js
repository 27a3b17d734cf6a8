import { Children, cloneElement, createContext, createElement as h, memo, useContext, useMemo, useState } from "react";
import { renderToStaticMarkup } from "react-dom/server";

import { answer } from "./_shared.js";

const Theme = createContext("light");
const List = memo(({ children }) => {
  const [start] = useState(2);
  const count = useMemo(() => Children.count(children) + start, [children, start]);
  return h("ul", { className: useContext(Theme), title: count }, Children.map(children, (child, id) => cloneElement(child, { id })));
});

export default answer(() => renderToStaticMarkup(h(Theme, { value: "dark" }, h(List, null, h("li", null, "a"), h("li", null, "<é>")))));
