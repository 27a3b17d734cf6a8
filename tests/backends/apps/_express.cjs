// One app for both versions of Express, with the usual middleware.
const path = require("node:path");
const { Readable } = require("node:stream");

const compression = require("compression");
const cookieParser = require("cookie-parser");
const cors = require("cors");
const session = require("express-session");
const helmet = require("helmet");
const morgan = require("morgan");
const multer = require("multer");

module.exports = (express) => {
  const app = express();
  const logged = [];
  app.use(morgan(":method :url :status :res[content-length]", { stream: { write: (line) => logged.push(line) } }));
  app.use(helmet(), cors(), compression(), cookieParser("secret"), express.json(), express.urlencoded({ extended: true }));
  app.use("/static", express.static(path.join(__dirname, "public"), { etag: false, lastModified: false }));

  app.get("/users/:id", (req, res) => res.json({ id: req.params.id, query: req.query, isLocal: req.ip.endsWith("127.0.0.1"), protocol: req.protocol, path: req.path }));
  app.post("/echo", (req, res) => res.status(201).json({ body: req.body }));
  app.delete("/echo", (req, res) => res.sendStatus(204));
  app.get("/large", (req, res) => res.type("text").send("é".repeat(100_000)));
  app.get("/stream", (req, res) => Readable.from(Array.from({ length: 40 }, (_, index) => `${index}`.repeat(5000))).pipe(res.type("text")));
  app.get("/cookies", (req, res) => res.cookie("a", "1").cookie("b", "é", { signed: true }).json([req.cookies, req.signedCookies]));
  app.get("/moved", (req, res) => res.redirect(301, "/users/1"));
  app.get("/log", (req, res) => res.json(logged.slice(0, 2)));
  app.get("/throws", () => {
    throw Object.assign(new Error("No entry"), { status: 403 });
  });

  const upload = multer({ limits: { fileSize: 500_000 } });
  app.post("/upload", upload.single("file"), ({ body, file }, res) => res.json({ body, name: file.originalname, size: file.size, end: file.buffer.subarray(-3).toString() }));

  app.get("/visits", session({ secret: "secret", resave: false, saveUninitialized: true, genid: () => "fixed" }), (req, res) => {
    req.session.visits = (req.session.visits ?? 0) + 1;
    res.json(req.session.visits);
  });

  app.use((error, req, res, _next) => res.status(error.status ?? 400).json({ error: error.type ?? error.message }));
  return app;
};
