const app = require("./_express.cjs")(require("express"));

app.listen(process.env.PORT);
