//! Lists the most common words in the posted text. A WASI command runs as CGI, so it needs no library.

use std::{cmp::Reverse, collections::BTreeMap, io};

fn main() -> io::Result<()> {
    let (text, mut counts) = (io::read_to_string(io::stdin())?.to_lowercase(), BTreeMap::<_, u32>::new());
    for word in text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()) {
        *counts.entry(word).or_default() += 1;
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(_, count)| Reverse(*count));
    println!("Content-Type: text/plain; charset=utf-8\n");
    counts.iter().take(10).for_each(|(word, count)| println!("{count} {word}"));
    Ok(())
}
