//! A stock WASI command, which knows nothing of Scission. Its query string says what to do.

use std::{
    env, fs,
    io::{self, Write},
};

fn main() -> io::Result<()> {
    let variable = |name| env::var(name).unwrap_or_default();
    match variable("QUERY_STRING").as_str() {
        "echo" => {
            println!("Status: 201 Created\nX-Length: {}\n", variable("CONTENT_LENGTH"));
            io::copy(&mut io::stdin(), &mut io::stdout())?;
        }
        "garbage" => print!("no headers here"),
        "crash" => panic!("asked to crash"),
        "data" => print!("\n{}", fs::read_to_string("/userfunc/deployarchive/data.txt")?),
        _ => {
            eprintln!("a line for the log");
            let seen = ["REQUEST_METHOD", "PATH_INFO", "HTTP_X_NOTE", "GREETING"].map(variable);
            print!("Content-Type: text/plain\r\n\r\n{}", seen.join("|"));
        }
    }
    io::stdout().flush()
}
