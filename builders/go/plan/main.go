// Plan works out how to build the package in $SRC_PKG, as `go build` would. It has no network and cannot run tools, so
// it writes the next actions as JSON. The builder runs it again after each round of downloads, until it asks for no
// more.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"go/scanner"
	"go/token"
	"os"
	"slices"
	"strings"
)

const (
	work = "/tmp"
	// The suffix is the version of the cache's layout.
	cache = "/cache/go-1"
)

var source = os.Getenv("SRC_PKG")

// A Plan is mirrored in builders/go/src/plan.rs.
type Plan struct {
	Downloads []Download
	Warnings  []*Problem
	Notes     []string
	Programs  []*Program
	// Files are copied from the upload to the package.
	Files []string
}

// A Download is saved at Path. If it fails, the reason is saved at Path.missing or Path.failed instead.
type Download struct{ URL, Path string }

// A Step runs one tool. Its Output is then renamed to Keep, if that is set.
type Step struct {
	Tool         string
	Arguments    []string
	Output, Keep string
	// Package is the import path of what it compiles.
	Package string
}

// A Problem is an error or a warning about the user's code.
type Problem struct {
	Message, File string
	Line, Column  int
}

func (p *Problem) Error() string {
	return p.Message
}

func problemAt(place token.Position, format string, values ...any) *Problem {
	file := strings.TrimPrefix(place.Filename, source+"/")
	return &Problem{strings.ReplaceAll(fmt.Sprintf(format, values...), source+"/", ""), file, place.Line, place.Column}
}

// placed adds a source position to an error, unless it already has one.
func placed(err error, place token.Position) error {
	if problem := (*Problem)(nil); err == nil || errors.Is(err, errPending) || errors.As(err, &problem) {
		return err
	}
	if syntax := (scanner.ErrorList{}); errors.As(err, &syntax) {
		return problemAt(syntax[0].Pos, "syntax error: %s", syntax[0].Msg)
	}
	return problemAt(place, "%v", err)
}

var plan Plan

func main() {
	plan.Programs = findPrograms()
	var literals []string
	for index, program := range plan.Programs {
		own, err := planProgram(program, fmt.Sprint(work, "/program-", index))
		errors.As(placed(err, token.Position{}), &program.Problem)
		literals = append(literals, own...)
	}
	if len(plan.Downloads) == 0 {
		plan.Files = dataFiles(literals)
	}
	encoded, err := json.Marshal(plan)
	if err = errors.Join(err, os.WriteFile(os.Args[1], encoded, 0o666)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// planProgram adds the program's steps, whose files go in scratch. It returns the string literals of the program's own code.
func planProgram(program *Program, scratch string) ([]string, error) {
	warnOfWorkspace(program.directory)
	modules, err := readModules(program.directory)
	if err != nil {
		return nil, err
	}
	packages, err := loadPackages(modules, program.directory)
	// Finding a module for one import can change the versions of the others.
	for errors.Is(err, errRequirementsChanged) {
		packages, err = loadPackages(modules, program.directory)
	}
	if err != nil {
		return nil, err
	}
	if !program.IsDefault && !usesHTTP(packages) {
		return nil, errors.New("it does not import net/http, so it cannot serve requests")
	}
	note(modules.notes()...)
	modules.warnOfStaleRequirements()
	for _, p := range packages {
		reportStandIns(p)
		if p.Module == modules.main {
			warnOfLinuxFiles(p)
		}
	}
	literals := stringsIn(packages, modules.main)
	start := startDirectory(literals, ".", relative(modules.main.Directory), relative(program.directory))
	if start != "." {
		note(fmt.Sprintf("%s runs in the directory %s, which has the files that it names", program.EntryPoints[0], start))
	}
	return literals, programBuild{program, modules, packages, scratch, start}.addSteps()
}

// note adds lines to the build's log, each only once.
func note(lines ...string) {
	for _, line := range lines {
		if !slices.Contains(plan.Notes, line) {
			plan.Notes = append(plan.Notes, line)
		}
	}
}
