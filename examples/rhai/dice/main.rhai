// GET /dice?3d6 rolls three dice of six sides.
import "roll" as roll;

fn handle(request) {
    import "roll" as roll;
    let parts = request.query.split("d");
    try {
        let rolls = roll::dice(parse_int(parts[0]), parse_int(parts[1]));
        return `Rolled ${request.query}: ${rolls}` + "\n";
    } catch {
        return #{ status: 400, body: "Ask for up to 100 dice, as in ?3d6\n" };
    }
}
