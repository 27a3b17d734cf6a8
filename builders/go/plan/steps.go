package main

import (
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

// A programBuild holds what the steps of one program are made from.
type programBuild struct {
	*Program
	modules  *Modules
	packages []*Package
	// scratch is a directory for this program alone.
	scratch string
	// start is the working directory, relative to the upload.
	start string
}

func (p *Package) archive() string {
	return filepath.Join(cache, "archive-"+p.key+".a")
}

func (p *Package) files() []string {
	return pathsOf(p.Package)
}

// addSteps adds a step to compile each package that is not cached, and a step to link.
func (b programBuild) addSteps() error {
	listing, err := os.ReadFile(bundledArchives)
	if err = errors.Join(err, os.MkdirAll(b.scratch, 0o777)); err != nil {
		return err
	}
	// The listing's first line identifies the bundle, whose archives the cached ones were compiled against.
	toolchain, _, _ := strings.Cut(string(listing), "\n")
	// This file tells the compiler where each package's archive is.
	archives := b.scratch + "/importcfg"
	last := b.packages[len(b.packages)-1]
	main := readMain(last.files())
	if main.hasMain() && main.hasHandler() {
		warn(main.placeOf(main.main.Name), "func main does not run while Handler is the entry point; move what the handler needs "+
			"to func init, or serve main with --entrypoint main")
	}
	for _, p := range b.packages {
		name, glue := p.Path, ""
		if p == last {
			name, glue = "main", main.glue(b.EntryPoints, defaultPort(b.start))
		} else if p.importsHTTP() {
			glue = libraryGlue(p.Name)
		}
		step, err := compileStep(p, toolchain, name, glue)
		if err != nil {
			return err
		}
		if p == last {
			step.Output, step.Keep = b.mainArchive(), ""
		} else {
			listing = fmt.Appendf(listing, "packagefile %s=%s\n", p.Path, p.archive())
		}
		if step.Arguments = append([]string{"-o", step.Output, "-importcfg", archives}, step.Arguments...); !exists(step.Keep) {
			b.Steps = append(b.Steps, step)
		}
	}
	if err := b.addLinkStep(listing, main); err != nil {
		return err
	}
	return os.WriteFile(archives, listing, 0o666)
}

// compileStep compiles the package under this name, with one more file if glue is not empty.
func compileStep(p *Package, toolchain, name, glue string) (Step, error) {
	embedded, err := embeddedIn(p)
	if err != nil {
		return Step{}, err
	}
	// Stack traces then name the user's files as they were uploaded, and others by module.
	shown := source + "=>"
	if p.Module.Version != "" {
		shown = p.Module.Directory + "=>" + p.Module.Path + "@" + p.Module.Version
	}
	files := p.files()
	flags := []string{"-lang=" + version.Lang("go"+p.Module.Language), "-trimpath", shown, "-pack", "-dwarf=false"}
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
	if glue != "" {
		// The directory keeps the packages' files apart.
		path := filepath.Join(work, p.key, "scission_glue.go")
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(glue), 0o666))
		files = append(files, path)
	}
	return Step{"compile", slices.Concat([]string{"-p", name}, flags, files), partial(), p.archive(), p.Path}, err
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
