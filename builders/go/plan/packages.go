package main

import (
	"errors"
	"fmt"
	"go/build"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/module"
)

const (
	// The archives that come with the bundle: the standard library, and the package that serves a function.
	bundledArchives = "/env/importcfg"
	noCgo           = "cgo is not supported, as there is no C compiler in the sandbox; use pure Go, or a container environment on Kubernetes"
)

// A Package is a Go package that must be compiled.
type Package struct {
	*build.Package
	Path   string
	Module Module
	Needs  []*Package
	// standIns are the files for other systems that it is built with.
	standIns []string
	// key is a hash of everything that the package's archive depends on.
	key string
}

type loader struct {
	modules *Modules
	bundled string
	// An entry is nil while that package's imports are being loaded.
	loaded map[string]*Package
	// order lists each package after all of its imports.
	order []*Package
}

var buildContext = func() build.Context {
	context := build.Default
	context.GOROOT, context.GOPATH, context.CgoEnabled = "", "", false
	return context
}()

// loadPackages returns the packages in dependency order, so package main is last.
func loadPackages(modules *Modules, directory string) ([]*Package, error) {
	bundled, err := os.ReadFile(bundledArchives)
	if err != nil {
		return nil, err
	}
	l := &loader{modules: modules, bundled: string(bundled), loaded: map[string]*Package{}}
	main, err := l.load(modules.main.Path+strings.TrimPrefix(directory, modules.main.Directory), directory, modules.main)
	if err == nil && main.Name != "main" {
		err = problemAt(token.Position{Filename: filepath.Join(directory, main.GoFiles[0])}, "a function must be in package main, not package %s", main.Name)
	}
	return l.order, err
}

func (l *loader) load(path, directory string, within Module) (*Package, error) {
	read, err := buildContext.ImportDir(directory, 0)
	var standIns []string
	// golang.org/x/sys is the system calls themselves, so none of its files can stand in.
	if none := (*build.NoGoError)(nil); (err == nil || errors.As(err, &none)) && !isWithin(path, "golang.org/x/sys") {
		if standIns = addStandIns(read); len(standIns) > 0 {
			err = nil
		}
	}
	// A file that matches the platform but is still excluded imports "C". A library may work without such files.
	if isOwn := within == l.modules.main; isOwn || len(read.GoFiles) == 0 {
		for _, name := range read.IgnoredGoFiles {
			if fits, _ := buildContext.MatchFile(directory, name); !fits || strings.HasSuffix(name, "_test.go") {
				continue
			} else if isOwn {
				return nil, problemAt(placeOfText(filepath.Join(directory, name), `"C"`), noCgo)
			} else {
				return nil, fmt.Errorf("%s needs cgo: %s", path, noCgo)
			}
		}
	}
	if none := (*build.NoGoError)(nil); errors.As(err, &none) {
		return nil, fmt.Errorf("%s has no Go file for wasip1/wasm; tests, and names that start with _ or a dot, do not count", path)
	} else if err != nil {
		return nil, err
	}

	loaded := &Package{Package: read, Path: path, Module: within, standIns: standIns}
	l.loaded[path] = nil
	var pending error
	for _, imported := range read.Imports {
		need, err := l.resolve(loaded, imported)
		// Continue with the other imports, so that their downloads are requested together.
		if errors.Is(err, errPending) {
			pending = err
		} else if errors.Is(err, errRequirementsChanged) {
			return nil, err
		} else if err != nil && within.Version != "" {
			return nil, fmt.Errorf("%w\n\timported by %s", err, path)
		} else if err != nil {
			return nil, placed(err, read.ImportPos[imported][0])
		} else if need != nil {
			loaded.Needs = append(loaded.Needs, need)
		}
	}
	l.loaded[path], l.order = loaded, append(l.order, loaded)
	return loaded, pending
}

// resolve returns nil for a package that is bundled.
func (l *loader) resolve(importer *Package, path string) (*Package, error) {
	if err := module.CheckImportPath(path); err != nil || build.IsLocalImport(path) {
		return nil, fmt.Errorf("%q is not a valid import path; import this module's packages as %s/DIRECTORY", path, l.modules.main.Path)
	}
	if segments := strings.Split(path, "/"); slices.Contains(segments, "internal") {
		parent := path[:max(strings.LastIndex("/"+path+"/", "/internal/")-1, 0)]
		if parent == "" || !isWithin(importer.Path, parent) {
			return nil, fmt.Errorf("use of internal package %s not allowed", path)
		}
	}
	if path == "unsafe" || strings.Contains(l.bundled, "packagefile "+path+"=") {
		return nil, nil
	}
	if known, isKnown := l.loaded[path]; isKnown && known == nil {
		return nil, fmt.Errorf("import cycle not allowed: %s imports %s, which leads back to it", importer.Path, path)
	} else if isKnown {
		return known, nil
	}
	within, err := l.modules.find(path)
	if err != nil {
		return nil, err
	}
	return l.load(path, within.directoryOf(path), within)
}

func placeOfText(file, text string) token.Position {
	content, _ := os.ReadFile(file)
	before, _, _ := strings.Cut(string(content), text)
	return token.Position{Filename: file, Line: strings.Count(before, "\n") + 1, Column: len(before) - strings.LastIndex(before, "\n")}
}
