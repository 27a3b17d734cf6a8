package main

import (
	"bytes"
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const usualPort = "8080"

// Only Go's tools, or other tools, read what has these names.
var buildInputs = []string{
	"*.go", "*.s", "go.mod", "go.sum", "go.work", "go.work.sum", "testdata",
	".DS_Store", "._*", "__MACOSX",
}

// The starts of executables for Linux and macOS, such as `go build` leaves behind.
var executableMarks = []string{"\x7fELF", "\xcf\xfa\xed\xfe"}

// stringsIn returns the string literals of the program's own packages. Some of them name the files that it reads.
func stringsIn(packages []*Package, own Module) (literals []string) {
	for _, p := range packages {
		if p.Module != own {
			continue
		}
		for _, file := range p.files() {
			content, _ := os.ReadFile(file)
			var tokens scanner.Scanner
			tokens.Init(token.NewFileSet().AddFile(file, -1, len(content)), content, nil, 0)
			for _, kind, text := tokens.Scan(); kind != token.EOF; _, kind, text = tokens.Scan() {
				if value, err := strconv.Unquote(text); kind == token.STRING && err == nil {
					literals = append(literals, value)
				}
			}
		}
	}
	return literals
}

// dataFiles lists the files that go into the package, relative to the upload. What is of no use to a running program is
// left out, unless one of the literals names it.
func dataFiles(literals []string) (files []string) {
	named := map[string]bool{}
	for _, literal := range literals {
		for segment := range strings.SplitSeq(literal, "/") {
			named[segment] = true
		}
	}
	_ = filepath.WalkDir(source, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || file == source {
			return nil
		}
		name := entry.Name()
		isLeftOut := slices.Contains(versionControl, name) || name == ".scission" || !named[name] && isBuildInput(file, entry)
		if isLeftOut && entry.IsDir() {
			return fs.SkipDir
		}
		if !isLeftOut && entry.Type().IsRegular() {
			files = append(files, relative(file))
		}
		return nil
	})
	return files
}

func isBuildInput(file string, entry fs.DirEntry) bool {
	matches := func(pattern string) bool {
		isMatch, _ := path.Match(pattern, entry.Name())
		return isMatch && !(entry.IsDir() && pattern[0] == '*')
	}
	switch {
	case entry.Name() == "vendor" || entry.Name() == "node_modules":
		// Web pages keep their scripts under these names too, further down.
		return filepath.Dir(file) == source || exists(filepath.Dir(file)+"/go.mod")
	case slices.ContainsFunc(buildInputs, matches):
		return true
	}
	// An executable elsewhere may be there for people to download.
	directory := filepath.Dir(file)
	isWhereBuilt := directory == source || isCommand(relative(directory)) || slices.Contains([]string{"bin", "tmp"}, filepath.Base(directory))
	return !entry.IsDir() && isWhereBuilt && isExecutable(file)
}

func isExecutable(file string) bool {
	opened, err := os.Open(file)
	if err != nil {
		return false
	}
	defer opened.Close()
	start := make([]byte, 4)
	_, _ = opened.Read(start)
	return slices.Contains(executableMarks, string(start)) || strings.HasSuffix(file, ".exe") && bytes.HasPrefix(start, []byte("MZ"))
}

// startDirectory chooses the working directory. People run a program from its module's directory or from its own, so it
// is the candidate from which most of the literals lead to files. The first wins a tie.
func startDirectory(literals []string, candidates ...string) string {
	candidates = slices.Compact(candidates)
	if len(candidates) == 1 {
		return candidates[0]
	}
	present := map[string]bool{}
	for _, file := range dataFiles(literals) {
		for ; file != "."; file = path.Dir(file) {
			present[file] = true
		}
	}
	best, most := candidates[0], 0
	for _, candidate := range candidates {
		count := 0
		// Libraries read .env without being told its name.
		for _, literal := range append(literals, ".env") {
			if pattern := strings.IndexAny(literal, "*?[%"); pattern >= 0 {
				literal = path.Dir(literal[:pattern] + "x")
			}
			if target := path.Join(candidate, literal); !path.IsAbs(literal) && !isWithin(candidate, target) && present[target] {
				count++
			}
		}
		if count > most {
			best, most = candidate, count
		}
	}
	return best
}

// defaultPort is what PORT is if the function does not set it. Libraries that read .env change no variable that is set, so
// the default must agree with that file.
func defaultPort(directory string) string {
	content, _ := readText(filepath.Join(source, directory, ".env"))
	if len(content) == 0 {
		return usualPort
	}
	if match := regexp.MustCompile(`(?m)^\s*(?:export\s+)?PORT\s*[=:]\s*["']?([\w.:]*\d)`).FindSubmatch(content); match != nil {
		return string(match[1])
	}
	return usualPort
}
