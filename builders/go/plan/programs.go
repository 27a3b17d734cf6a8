package main

import (
	"go/build"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A Program is one package main. It is mirrored in builders/go/src/plan.rs.
type Program struct {
	// EntryPoints are the values of --entrypoint that choose it. The first is its directory in the upload.
	EntryPoints []string
	// The default program gets every other entry point.
	IsDefault bool
	Problem   *Problem
	Steps     []Step
	// Linked is where the last step leaves the module.
	Linked string

	directory string
}

// findPrograms returns the programs that a function may choose, with the default first if there is one.
func findPrograms() []*Program {
	found := mainDirectories()
	if len(found) == 0 {
		// Loading the top directory then says what is wrong with it.
		found = []string{"."}
	}
	// Beside commands, other programs are examples or generators.
	isOther := func(directory string) bool { return directory != "." && !isCommand(directory) }
	if found[0] == "." || slices.ContainsFunc(found, isCommand) {
		found = slices.DeleteFunc(found, isOther)
	}
	var programs []*Program
	for _, directory := range found {
		program := &Program{
			EntryPoints: []string{directory},
			IsDefault:   directory == "." || len(found) == 1,
			directory:   filepath.Join(source, directory),
		}
		name := path.Base(directory)
		isNamesake := func(other string) bool { return other != directory && path.Base(other) == name }
		if name != directory && !slices.ContainsFunc(found, isNamesake) {
			program.EntryPoints = append(program.EntryPoints, name)
		}
		programs = append(programs, program)
	}
	return programs
}

func isCommand(directory string) bool {
	return slices.Contains(strings.Split(directory, "/"), "cmd")
}

// mainDirectories lists the directories that have a package main, relative to the upload. A top directory that has a
// Handler is the only one.
func mainDirectories() (found []string) {
	_ = filepath.WalkDir(source, func(directory string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil
		}
		if name := entry.Name(); slices.Contains([]string{"vendor", "testdata", "node_modules"}, name) || name[0] == '.' || name[0] == '_' {
			return fs.SkipDir
		}
		if read, _ := buildContext.ImportDir(directory, 0); read.Name == "main" {
			found = append(found, relative(directory))
			if directory == source && readMain(pathsOf(read)).hasHandler() {
				return fs.SkipAll
			}
		}
		return nil
	})
	return found
}

func relative(file string) string {
	name, _ := filepath.Rel(source, file)
	return name
}

func pathsOf(p *build.Package) (paths []string) {
	for _, name := range p.GoFiles {
		paths = append(paths, filepath.Join(p.Dir, name))
	}
	return paths
}

// usesHTTP is false for a program that cannot be a function, such as one that migrates a database.
func usesHTTP(packages []*Package) bool {
	return slices.ContainsFunc(packages, (*Package).importsHTTP)
}

func (p *Package) importsHTTP() bool {
	return slices.ContainsFunc(p.Imports, func(path string) bool { return isWithin(path, "net/http") })
}
