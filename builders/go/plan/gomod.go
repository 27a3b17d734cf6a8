package main

import (
	"errors"
	"fmt"
	"go/token"
	"go/version"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/mod/modfile"
)

// The language version to assume if go.mod has no go line.
const oldestLanguage = "1.16"

var newestLanguage = version.Lang(runtime.Version())

// readText returns a file without the mark that some editors put first.
func readText(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	return []byte(strings.TrimPrefix(string(content), "\ufeff")), err
}

// nearest returns the path of the named file in a directory of the upload or above it, or "" if there is none.
func nearest(name, directory string) string {
	for ; isWithin(directory, source); directory = filepath.Dir(directory) {
		if path := filepath.Join(directory, name); exists(path) {
			return path
		}
	}
	return ""
}

// readGoMod parses the main module's go.mod.
func readGoMod(path string) (*modfile.File, error) {
	content, err := readText(path)
	if err != nil {
		return nil, err
	}
	place := token.Position{Filename: path}
	file, err := modfile.Parse(path, content, nil)
	if list := (modfile.ErrorList{}); errors.As(err, &list) {
		place.Line, place.Column = list[0].Pos.Line, list[0].Pos.LineRune
		return nil, problemAt(place, "%v", list[0].Err)
	}
	if err == nil && file.Module == nil {
		err = errors.New("go.mod has no module line; add `module NAME`")
	}
	if err == nil && isTooNew(languageOf(file)) {
		place.Line = file.Go.Syntax.Start.Line
		err = fmt.Errorf("the module needs Go %s, but this builder has %s; lower the go line in go.mod", file.Go.Version, runtime.Version())
	}
	return file, placed(err, place)
}

// dependencyGoMod parses the go.mod in a dependency's directory. A missing one counts as empty.
func dependencyGoMod(directory string) (*modfile.File, error) {
	content, _ := readText(directory + "/go.mod")
	return modfile.ParseLax(directory+"/go.mod", content, nil)
}

func languageOf(file *modfile.File) string {
	if file.Go == nil {
		return oldestLanguage
	}
	return file.Go.Version
}

// isTooNew compares only language versions, because a patch release changes neither the language nor the API.
func isTooNew(goLine string) bool {
	return version.Compare(version.Lang("go"+goLine), newestLanguage) > 0
}

func checkLanguage(dependency, goLine string) error {
	if isTooNew(goLine) {
		return fmt.Errorf("%s needs Go %s, but this builder has %s; require an older version", dependency, goLine, runtime.Version())
	}
	return nil
}
