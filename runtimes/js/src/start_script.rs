//! Finds the file that package.json's `start` script runs, if the script is a plain one.

/// The programs that run the file that they are given.
const RUNNERS: [&str; 8] = ["bun", "node", "node-dev", "nodemon", "ts-node", "ts-node-dev", "ts-node-esm", "tsx"];
/// Their options that take the next word as a value.
const OPTIONS_WITH_VALUE: [&str; 15] = [
    "--delay",
    "--env-file",
    "--env-file-if-exists",
    "--exec",
    "--ext",
    "--ignore",
    "--import",
    "--loader",
    "--project",
    "--require",
    "--watch-path",
    "-P",
    "-e",
    "-r",
    "-w",
];
/// Their options that load a module before the program.
const PRELOADING: [&str; 3] = ["--import", "--require", "-r"];
/// Where compilers put their output, and so where a script may name a file that the builder has no need to make.
const OUTPUT_DIRECTORIES: [&str; 4] = ["build/", "dist/", "lib/", "out/"];
/// How many times one script may run another.
const MAX_DEPTH: usize = 4;

#[derive(Default)]
pub struct Command {
    pub file: String,
    /// The modules that are loaded first.
    pub preloads: Vec<String>,
    /// The variables that the script sets, as `KEY=VALUE`.
    pub variables: Vec<String>,
    /// The files from which it reads more.
    pub variable_files: Vec<String>,
}

pub fn read(scripts: &serde_json::Value) -> Option<Command> {
    let (mut name, mut command) = ("start".to_owned(), Command::default());
    for _ in 0..MAX_DEPTH {
        // Earlier commands, such as a compiler's, only prepare for the last.
        let words = shlex::split(scripts[&name].as_str()?.rsplit("&&").next()?)?;
        let mut words =
            words.into_iter().filter(|word| !["cross-env", "env", "npx"].contains(&word.as_str())).peekable();
        command.variables.extend(std::iter::from_fn(|| words.next_if(|word| word.contains('='))));
        match words.next()?.as_str() {
            "npm" | "pnpm" | "yarn" => name = words.find(|word| word != "run")?,
            "nest" => return Some(Command { file: "src/main".into(), ..command }),
            runner if RUNNERS.contains(&runner) => return with_arguments(command, runner == "nodemon", words),
            _ => return None,
        }
    }
    None
}

fn with_arguments(mut command: Command, is_nodemon: bool, mut words: impl Iterator<Item = String>) -> Option<Command> {
    loop {
        let word = words.next()?;
        if !word.starts_with('-') && word != "watch" && word != "run" {
            return Some(Command { file: word, ..command });
        }
        let has_value = OPTIONS_WITH_VALUE.contains(&word.as_str()) || is_nodemon && word == "--watch";
        let (option, value) = match word.split_once('=') {
            Some((option, value)) => (option, Some(value.to_owned())),
            None => (word.as_str(), has_value.then(|| words.next()).flatten()),
        };
        command.variable_files.extend(value.clone().filter(|_| option.starts_with("--env-file")));
        // The builder has already done the work of a module that registers a compiler.
        let is_compiler = |module: &String| RUNNERS.contains(&module.as_str()) || module.contains("/register");
        command.preloads.extend(value.filter(|module| PRELOADING.contains(&option) && !is_compiler(module)));
    }
}

/// The paths at which to look for a program: as it is written, and then where its source would be.
pub fn places_of(file: &str) -> Vec<String> {
    let file = file.trim_start_matches("./");
    let compiled = OUTPUT_DIRECTORIES.iter().find_map(|directory| file.strip_prefix(directory));
    let sources = compiled.into_iter().flat_map(|rest| [format!("./src/{rest}"), format!("./{rest}")]);
    [format!("./{file}")].into_iter().chain(sources).collect()
}
