//! WebAssembly modules that no compiler would write.

fn number(mut value: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    while value > 0x7f {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
    bytes
}

fn sized(content: &[u8]) -> Vec<u8> {
    [&number(content.len()), content].concat()
}

/// A WASI command with one table and one memory, whose `_start` has one i64 local and these instructions.
fn command(instructions: &[u8]) -> Vec<u8> {
    let body = sized(&[b"\x01\x01\x7e", instructions, b"\x0b"].concat());
    let sections: [(u8, &[u8]); 6] = [
        (1, b"\x01\x60\0\0"),
        (3, b"\x01\0"),
        (4, b"\x01\x70\0\0"),
        (5, b"\x01\0\x01"),
        (7, b"\x02\x06_start\0\0\x06memory\x02\0"),
        (10, &[b"\x01", &body[..]].concat()),
    ];
    sections
        .iter()
        .fold(b"\0asm\x01\0\0\0".to_vec(), |module, (id, content)| [module, vec![*id], sized(content)].concat())
}

/// `loop (table.grow (ref.null func) (i32.const 8191)) drop br 0 end`
pub fn growing_its_table() -> Vec<u8> {
    command(b"\x03\x40\xd0\x70\x41\xff\x3f\xfc\x0f\0\x1a\x0c\0\x0b")
}

/// One function of very many `(local.set 0 (i64.div_s (i64.load (i32.const 0)) (local.get 0)))`.
pub fn costly_to_compile() -> Vec<u8> {
    command(&b"\x41\0\x29\x03\0\x20\0\x7f\x21\0".repeat(600_000))
}

fn read_number(bytes: &mut &[u8]) -> usize {
    let (digits, rest) = bytes.split_at(bytes.iter().position(|byte| byte & 0x80 == 0).unwrap() + 1);
    *bytes = rest;
    digits.iter().rev().fold(0, |value, digit| value << 7 | usize::from(digit & 0x7f))
}

/// Adds a function that nothing calls: `unreachable table.grow unreachable`.
pub fn with_a_change_of_table(module: &[u8]) -> Vec<u8> {
    let (mut written, mut rest) = (module[..8].to_vec(), &module[8..]);
    while let Some(id) = rest.split_off_first() {
        let length = read_number(&mut rest);
        let mut content = rest.split_off(..length).unwrap();
        let added = match id {
            3 => vec![0],
            10 => sized(b"\0\0\xfc\x0f\0\0\x0b"),
            _ => Vec::new(),
        };
        let count = if added.is_empty() { Vec::new() } else { number(read_number(&mut content) + 1) };
        written.push(*id);
        written.extend(sized(&[&count[..], content, &added[..]].concat()));
    }
    written
}
