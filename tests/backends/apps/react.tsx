import express from "express";
import { Suspense, use } from "react";
import { renderToPipeableStream, renderToString } from "react-dom/server";

const List = ({ items }: { items: string[] }) => <ul>{items.map((item) => <li key={item}>{item}</li>)}</ul>;
const Later = ({ items }: { items: Promise<string[]> }) => <List items={use(items)} />;

const app = express();
app.get("/", (req, res) => res.send(renderToString(<><h1 className="title">Café &amp; co</h1><List items={["a", "<b>"]} /></>)));
app.get("/stream", (req, res) => {
  const items = new Promise<string[]>((resolve) => setTimeout(resolve, 50, ["late"]));
  const { pipe } = renderToPipeableStream(<main><Suspense fallback={<p>Wait</p>}><Later items={items} /></Suspense></main>, {
    onAllReady: () => pipe(res.type("html")),
  });
});
app.listen(process.env.PORT);
