const { price } = require("./lib/price");

exports.total = async () => ({ status: 200, body: `total ${price}` });
