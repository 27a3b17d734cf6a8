package main

import (
	"go/token"
	"maps"
	"path/filepath"
	"slices"

	"golang.org/x/mod/semver"
)

func warn(place token.Position, format string, values ...any) {
	warning := problemAt(place, format, values...)
	// Programs share packages and modules.
	if !slices.ContainsFunc(plan.Warnings, func(earlier *Problem) bool { return *earlier == *warning }) {
		plan.Warnings = append(plan.Warnings, warning)
	}
}

func warnOfWorkspace(mainDirectory string) {
	if path := nearest("go.work", mainDirectory); path != "" {
		warn(token.Position{Filename: path}, "go.work is ignored; to use a module from the upload, add a replace line to go.mod")
	}
}

// warnOfLinuxFiles reports code that a native build has, if nothing in its package takes its place.
func warnOfLinuxFiles(p *Package) {
	if len(p.IgnoredGoFiles) == 0 {
		return
	}
	linux := buildContext
	linux.GOOS, linux.GOARCH = "linux", "amd64"
	isForLinux := func(name string) bool {
		fits, _ := linux.MatchFile(p.Dir, name)
		return fits
	}
	if slices.ContainsFunc(p.GoFiles, func(name string) bool { return !isForLinux(name) }) {
		return
	}
	for _, name := range p.IgnoredGoFiles {
		if isTest, _ := filepath.Match("*_test.go", name); !isTest && isForLinux(name) {
			warn(token.Position{Filename: filepath.Join(p.Dir, name)}, "this file is left out, as its name or its //go:build line excludes wasip1/wasm")
		}
	}
}

// warnOfStaleRequirements reports a go.mod that `go build` would refuse until it is updated.
func (m *Modules) warnOfStaleRequirements() {
	if m.file == nil {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(m.used)) {
		file, err := dependencyGoMod(m.used[name].Directory)
		if err != nil {
			continue
		}
		for _, require := range file.Require {
			chosen, isRequired := m.required[require.Mod.Path]
			if isRequired && semver.Compare(chosen, require.Mod.Version) < 0 && !m.isExcluded(require.Mod) {
				warn(token.Position{Filename: m.file.Syntax.Name}, "%s requires %s, but go.mod has %s; %s", name, require.Mod, chosen, tidy)
			}
		}
	}
}
