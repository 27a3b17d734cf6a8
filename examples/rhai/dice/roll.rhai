fn dice(count, sides) {
    if count < 1 || count > 100 || sides < 1 {
        throw "out of range";
    }
    let rolls = [];
    for each in 0..count {
        rolls.push(random() % sides + 1);
    }
    rolls
}
