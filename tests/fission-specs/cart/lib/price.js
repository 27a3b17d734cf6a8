exports.price = 12;
