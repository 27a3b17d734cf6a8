package main

import (
	"errors"
	"fmt"
	"go/token"
	"go/version"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"
)

const (
	// The language version to assume if go.mod has no go line.
	oldestLanguage = "1.16"
	// From this version on, go.mod lists every module that the build needs.
	firstComplete = "go1.17"
	tidy          = "run `go mod tidy`, and upload go.mod and go.sum"
)

var errRequirementsChanged = errors.New("the requirements have changed")

// A Module is a directory tree of packages.
type Module struct {
	Path, Directory, Language string
	// Version is set if the module came from a proxy, in which case its content never changes.
	Version string
}

// Modules finds the module of each import.
type Modules struct {
	main Module
	// file is nil if there is no go.mod. Imports then get the latest versions, as with `go mod tidy`.
	file     *modfile.File
	sums     map[module.Version]string
	required map[string]string
	// expanded holds the modules whose own requirements have been added to required.
	expanded map[module.Version]bool
	used     map[string]Module
}

func readModules() (*Modules, error) {
	m := &Modules{
		main: Module{Path: "function", Directory: source, Language: strings.TrimPrefix(runtime.Version(), "go")},
		sums: map[module.Version]string{}, required: map[string]string{},
		expanded: map[module.Version]bool{}, used: map[string]Module{},
	}
	if err := os.MkdirAll(cache, 0o777); err != nil {
		return nil, err
	}
	content, err := os.ReadFile(filepath.Join(source, "go.mod"))
	if err != nil {
		return m, nil
	}
	if m.file, err = parseGoMod(content); err != nil {
		return nil, err
	}
	m.main.Path, m.main.Language = m.file.Module.Mod.Path, languageOf(m.file)
	for _, require := range m.file.Require {
		m.require(require.Mod)
	}
	sums, _ := os.ReadFile(filepath.Join(source, "go.sum"))
	for line := range strings.Lines(strings.TrimPrefix(string(sums), "\ufeff")) {
		if words := strings.Fields(line); len(words) == 3 {
			m.sums[module.Version{Path: words[0], Version: words[1]}] = words[2]
		}
	}
	if version.Compare("go"+m.main.Language, firstComplete) < 0 && !exists(source+"/vendor") {
		return m, placed(m.expand(), token.Position{Filename: "go.mod"})
	}
	return m, nil
}

func parseGoMod(content []byte) (*modfile.File, error) {
	place := token.Position{Filename: "go.mod"}
	file, err := modfile.Parse("go.mod", []byte(strings.TrimPrefix(string(content), "\ufeff")), nil)
	if list := (modfile.ErrorList{}); errors.As(err, &list) {
		place.Line, place.Column = list[0].Pos.Line, list[0].Pos.LineRune
		return nil, problemAt(place, "%v", list[0].Err)
	}
	if err == nil && file.Module == nil {
		err = errors.New("go.mod has no module line; add `module NAME`")
	}
	if err == nil && version.Compare("go"+languageOf(file), runtime.Version()) > 0 {
		place.Line = file.Go.Syntax.Start.Line
		err = fmt.Errorf("the module needs Go %s, but this builder has %s; lower the go line in go.mod", file.Go.Version, runtime.Version())
	}
	return file, placed(err, place)
}

func languageOf(file *modfile.File) string {
	if file == nil || file.Go == nil {
		return oldestLanguage
	}
	return file.Go.Version
}

func (m *Modules) require(wanted module.Version) {
	if wanted.Path != m.main.Path && semver.Compare(wanted.Version, m.required[wanted.Path]) > 0 {
		m.required[wanted.Path] = wanted.Version
	}
}

// replacement applies go.mod's replace directives. The result has no version if it is a directory.
func (m *Modules) replacement(wanted module.Version) module.Version {
	found := wanted
	if m.file != nil {
		for _, replace := range m.file.Replace {
			if replace.Old == wanted {
				return replace.New
			}
			if replace.Old.Path == wanted.Path && replace.Old.Version == "" {
				found = replace.New
			}
		}
	}
	return found
}

func localDirectory(replacement module.Version) (string, error) {
	directory := filepath.Join(source, strings.ReplaceAll(replacement.Path, `\`, "/"))
	if filepath.IsAbs(replacement.Path) || !isWithin(directory, source) || !exists(directory) {
		return "", fmt.Errorf("the module is replaced by %s, which is not in the package; move it inside, and upload it too", replacement.Path)
	}
	return directory, nil
}

// expand runs minimal version selection: each module gets the highest version that a reachable module requires.
func (m *Modules) expand() error {
	var queue []module.Version
	for _, path := range slices.Sorted(maps.Keys(m.required)) {
		queue = append(queue, module.Version{Path: path, Version: m.required[path]})
	}
	var failure error
	for ; len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		if m.expanded[next] || next.Path == m.main.Path {
			continue
		}
		m.expanded[next] = true
		file, err := m.goModOf(next)
		// Continue with the other modules, so that their downloads are requested together.
		if err != nil {
			failure = fmt.Errorf("%s: %w", next, err)
			continue
		}
		for _, require := range file.Require {
			m.require(require.Mod)
			queue = append(queue, require.Mod)
		}
	}
	return failure
}

func (m *Modules) goModOf(wanted module.Version) (*modfile.File, error) {
	actual := m.replacement(wanted)
	var content []byte
	var err error
	if actual.Version != "" {
		content, err = fetchGoMod(actual, m.sums[module.Version{Path: actual.Path, Version: actual.Version + "/go.mod"}])
	} else if actual.Path, err = localDirectory(actual); err == nil {
		content, _ = os.ReadFile(actual.Path + "/go.mod")
	}
	if err != nil {
		return nil, err
	}
	return modfile.ParseLax("go.mod", content, nil)
}

func (m *Modules) open(wanted module.Version) (Module, error) {
	if known, isKnown := m.used[wanted.String()]; isKnown {
		return known, nil
	}
	actual := m.replacement(wanted)
	opened := Module{Path: wanted.Path, Version: actual.Version}
	var err error
	switch {
	case actual.Version == "":
		opened.Directory, err = localDirectory(actual)
	case m.file != nil && m.sums[actual] == "":
		err = errors.New("missing go.sum entry; " + tidy)
	default:
		opened.Directory, err = fetchSource(actual, m.sums[actual])
	}
	if err != nil {
		return opened, fmt.Errorf("%s: %w", wanted, err)
	}
	content, _ := os.ReadFile(opened.Directory + "/go.mod")
	file, _ := modfile.ParseLax("go.mod", content, nil)
	if opened.Language = languageOf(file); version.Compare("go"+opened.Language, runtime.Version()) > 0 {
		return opened, fmt.Errorf("%s needs Go %s, but this builder has %s; require an older version", wanted, opened.Language, runtime.Version())
	}
	m.used[wanted.String()] = opened
	return opened, nil
}

// directoryOf returns the package's directory, or "" if this module does not have the package.
func (m Module) directoryOf(importPath string) string {
	directory := filepath.Join(m.Directory, strings.TrimPrefix(importPath, m.Path))
	if !isWithin(importPath, m.Path) {
		return ""
	}
	entries, _ := os.ReadDir(directory)
	if !slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return strings.HasSuffix(entry.Name(), ".go") }) {
		return ""
	}
	return directory
}

// prefixes returns the module paths that could hold a package, longest first.
func prefixes(importPath string) (all []string) {
	for ; importPath != "." && importPath != "/"; importPath = path.Dir(importPath) {
		all = append(all, importPath)
	}
	return all
}

func (m *Modules) find(importPath string) (Module, error) {
	if m.main.directoryOf(importPath) != "" && !slices.ContainsFunc(prefixes(importPath), m.isNestedModule) {
		return m.main, nil
	}
	if vendored := vendoredModule(importPath); vendored.directoryOf(importPath) != "" {
		return vendored, nil
	}
	for _, prefix := range prefixes(importPath) {
		if required, isRequired := m.required[prefix]; isRequired {
			opened, err := m.open(module.Version{Path: prefix, Version: required})
			if err != nil || opened.directoryOf(importPath) != "" {
				return opened, err
			}
		}
	}
	return Module{}, m.search(importPath)
}

func (m *Modules) isNestedModule(path string) bool {
	_, isRequired := m.required[path]
	return isRequired && isWithin(path, m.main.Path)
}

// vendoredModule returns a vendored package's module, with the language version from vendor/modules.txt.
func vendoredModule(importPath string) Module {
	vendored := Module{Path: importPath, Directory: filepath.Join(source, "vendor", importPath), Language: oldestLanguage}
	listing, _ := os.ReadFile(source + "/vendor/modules.txt")
	language := oldestLanguage
	for line := range strings.Lines(string(listing)) {
		line = strings.TrimSpace(line)
		if _, after, found := strings.Cut(line, " go "); found && strings.HasPrefix(line, "##") {
			language, _, _ = strings.Cut(after, ";")
		} else if strings.HasPrefix(line, "# ") {
			language = oldestLanguage
		} else if line == importPath {
			vendored.Language = language
		}
	}
	return vendored
}

// search looks for a module to provide an import that no required module has. It always returns an error:
// errRequirementsChanged if it found one.
func (m *Modules) search(importPath string) error {
	if top, _, _ := strings.Cut(importPath, "/"); !strings.Contains(top, ".") || isWithin(importPath, m.main.Path) {
		return fmt.Errorf("package %s is neither in the standard library nor in this module, %s", importPath, m.main.Path)
	}
	before := maps.Clone(m.required)
	if m.file == nil {
		if err := m.requireLatest(importPath); err != nil {
			return err
		}
	}
	if err := m.expand(); err != nil {
		return err
	}
	if !maps.Equal(before, m.required) {
		clear(m.used)
		return errRequirementsChanged
	}
	return fmt.Errorf("no required module provides package %s; %s", importPath, tidy)
}

func (m *Modules) requireLatest(importPath string) error {
	// Cache the answer, or the proxy would be asked again about each prefix that is not a module.
	url, _ := urlOf(importPath, "")
	remembered := filepath.Join(cache, "provider-"+digest(url))
	candidates := prefixes(importPath)
	if provider, err := os.ReadFile(remembered); err == nil {
		candidates = []string{string(provider)}
	}
	for _, prefix := range candidates {
		if module.CheckPath(prefix) != nil {
			continue
		}
		newest, err := latest(prefix)
		if errors.Is(err, errMissing) {
			continue
		}
		var opened Module
		if err == nil {
			opened, err = m.open(module.Version{Path: prefix, Version: newest})
		}
		if err != nil {
			return err
		}
		if opened.directoryOf(importPath) != "" {
			m.require(module.Version{Path: prefix, Version: newest})
			keep(remembered, []byte(prefix))
			return nil
		}
	}
	return fmt.Errorf("the module proxy has no module that provides package %s; check its spelling", importPath)
}

func (m *Modules) notes() []string {
	if m.file != nil || len(m.used) == 0 {
		return nil
	}
	chosen := strings.Join(slices.Sorted(maps.Keys(m.used)), ", ")
	return []string{"There is no go.mod, so these versions were chosen, without a go.sum to verify them: " + chosen}
}
