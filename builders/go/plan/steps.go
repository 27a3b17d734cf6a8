package main

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"go/token"
	"go/version"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// archives is the file that tells the compiler where each package's archive is.
const archives = work + "/importcfg"

func (p *Package) archive() string {
	return filepath.Join(cache, "archive-"+p.key+".a")
}

func (p *Package) files() (paths []string) {
	for _, name := range p.GoFiles {
		paths = append(paths, filepath.Join(p.Dir, name))
	}
	return paths
}

// addSteps adds a step to compile each package that is not cached, and a step to link.
func addSteps(modules *Modules, packages []*Package, output string) error {
	listing, err := os.ReadFile(bundledArchives)
	// The listing's first line identifies the bundle, whose archives the cached ones were compiled against.
	toolchain, _, _ := strings.Cut(string(listing), "\n")
	main := packages[len(packages)-1]
	for _, p := range packages {
		step, stepErr := compileStep(p, toolchain, p == main)
		if err = errors.Join(err, stepErr); err != nil {
			return cmp.Or(stepErr, err)
		}
		if p == main {
			step.Output, step.Keep = mainArchive, ""
		} else {
			listing = fmt.Appendf(listing, "packagefile %s=%s\n", p.Path, p.archive())
		}
		if step.Arguments = append([]string{"-o", step.Output}, step.Arguments...); !exists(step.Keep) {
			plan.Steps = append(plan.Steps, step)
		}
	}
	link, err := linkStep(modules, packages, listing, output)
	if err != nil {
		return err
	}
	plan.Steps = append(plan.Steps, link)
	return os.WriteFile(archives, listing, 0o666)
}

func compileStep(p *Package, toolchain string, isMain bool) (Step, error) {
	embedded, err := embeddedIn(p)
	if err != nil {
		return Step{}, err
	}
	// Stack traces then name the user's files as they were uploaded, and others by module.
	shown := source + "=>"
	if p.Module.Version != "" {
		shown = p.Module.Directory + "=>" + p.Module.Path + "@" + p.Module.Version
	}
	name, files := p.Path, p.files()
	flags := []string{"-lang=" + version.Lang("go"+p.Module.Language), "-trimpath", shown, "-importcfg", archives, "-pack", "-dwarf=false"}
	// An empty assembly file only allows functions with no body.
	for _, assembly := range p.SFiles {
		if content, _ := os.ReadFile(filepath.Join(p.Dir, assembly)); slices.Contains(strings.Fields(string(content)), "TEXT") {
			return Step{}, problemAt(token.Position{}, "%s has assembly for WebAssembly, which is not supported", p.Path)
		}
	}
	if len(p.SFiles) == 0 {
		flags = append(flags, "-complete")
	}
	if p.key, err = keyOf(p, toolchain, flags, slices.Concat(files, slices.Sorted(maps.Values(embedded.Files)))); err != nil {
		return Step{}, err
	}
	if len(embedded.Files) > 0 {
		path := filepath.Join(work, "embed-"+p.key)
		encoded, _ := json.Marshal(embedded)
		flags, err = append(flags, "-embedcfg", path), os.WriteFile(path, encoded, 0o666)
	}
	var added string
	if isMain {
		name, added = "main", glue(files)
	} else if slices.ContainsFunc(p.Imports, func(path string) bool { return isWithin(path, "net/http") }) {
		added = libraryGlue(p.Name)
	}
	if added != "" {
		// The directory keeps the packages' files apart.
		path := filepath.Join(work, p.key, "scission_glue.go")
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(added), 0o666))
		files = append(files, path)
	}
	return Step{"compile", slices.Concat([]string{"-p", name}, flags, files), partial(), p.archive()}, err
}

func keyOf(p *Package, toolchain string, flags, files []string) (string, error) {
	parts := slices.Concat([]string{toolchain, p.Path}, flags, files)
	for _, need := range p.Needs {
		parts = append(parts, need.key)
	}
	// A downloaded module's directory is already named for its content.
	if p.Module.Version == "" {
		for _, file := range files {
			content, err := os.ReadFile(file)
			if err != nil {
				return "", err
			}
			parts = append(parts, fmt.Sprintf("%x", sha256.Sum256(content)))
		}
	}
	return digest(parts), nil
}
