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
	Problem   *Problem
	Warnings  []*Problem
	Notes     []string
	Steps     []Step
}

// A Download is saved at Path. If it fails, the reason is saved at Path.missing or Path.failed instead.
type Download struct{ URL, Path string }

// A Step runs one tool. Its Output is then renamed to Keep, if that is set.
type Step struct {
	Tool         string
	Arguments    []string
	Output, Keep string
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
	if err := placed(makePlan(), token.Position{}); err != nil && len(plan.Downloads) == 0 {
		errors.As(err, &plan.Problem)
	}
	encoded, err := json.Marshal(plan)
	if err = errors.Join(err, os.WriteFile(os.Args[1], encoded, 0o666)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func makePlan() error {
	directory, err := mainDirectory()
	if err != nil {
		return err
	}
	warnOfWorkspace(directory)
	modules, err := readModules(directory)
	if err != nil {
		return err
	}
	packages, err := loadPackages(modules, directory)
	// Finding a module for one import can change the versions of the others.
	for errors.Is(err, errRequirementsChanged) {
		packages, err = loadPackages(modules, directory)
	}
	if err != nil {
		return err
	}
	plan.Notes = modules.notes()
	modules.warnOfStaleRequirements()
	for _, p := range packages {
		if p.Module == modules.main {
			warnOfLinuxFiles(p)
		}
	}
	return addSteps(modules, packages, os.Args[2])
}
