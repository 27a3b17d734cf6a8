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

// readModules starts from the module that holds package main.
func readModules(mainDirectory string) (*Modules, error) {
	m := &Modules{
		main: Module{Path: "function", Directory: source, Language: strings.TrimPrefix(runtime.Version(), "go")},
		sums: map[module.Version]string{}, required: map[string]string{},
		expanded: map[module.Version]bool{}, used: map[string]Module{},
	}
	if err := os.MkdirAll(cache, 0o777); err != nil {
		return nil, err
	}
	goMod := nearest("go.mod", mainDirectory)
	if goMod == "" {
		return m, nil
	}
	var err error
	if m.file, err = readGoMod(goMod); err != nil {
		return nil, err
	}
	m.main = Module{Path: m.file.Module.Mod.Path, Directory: filepath.Dir(goMod), Language: languageOf(m.file)}
	for _, require := range m.file.Require {
		if m.isExcluded(require.Mod) {
			return nil, problemAt(m.placeOf(require.Syntax), "%s is both required and excluded; %s", require.Mod, tidy)
		}
		m.require(require.Mod)
	}
	sums, _ := readText(m.main.Directory + "/go.sum")
	for line := range strings.Lines(string(sums)) {
		if words := strings.Fields(line); len(words) == 3 {
			m.sums[module.Version{Path: words[0], Version: words[1]}] = words[2]
		}
	}
	if version.Compare("go"+m.main.Language, firstComplete) < 0 && !exists(m.main.Directory+"/vendor") {
		return m, placed(m.expand(), token.Position{Filename: goMod})
	}
	return m, nil
}

func (m *Modules) placeOf(line *modfile.Line) token.Position {
	return token.Position{Filename: m.file.Syntax.Name, Line: line.Start.Line, Column: line.Start.LineRune}
}

func (m *Modules) isExcluded(wanted module.Version) bool {
	return m.file != nil && slices.ContainsFunc(m.file.Exclude, func(exclude *modfile.Exclude) bool { return exclude.Mod == wanted })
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

func (m *Modules) localDirectory(replacement module.Version) (string, error) {
	directory := filepath.Join(m.main.Directory, strings.ReplaceAll(replacement.Path, `\`, "/"))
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
			if !m.isExcluded(require.Mod) {
				m.require(require.Mod)
				queue = append(queue, require.Mod)
			}
		}
	}
	return failure
}

func (m *Modules) goModOf(wanted module.Version) (*modfile.File, error) {
	if wanted.Path == clientPath && m.usesBundledClient() {
		return dependencyGoMod(clientDirectory)
	}
	actual := m.replacement(wanted)
	if actual.Version == "" {
		directory, err := m.localDirectory(actual)
		if err != nil {
			return nil, err
		}
		return dependencyGoMod(directory)
	}
	content, err := fetchGoMod(actual, m.sums[module.Version{Path: actual.Path, Version: actual.Version + "/go.mod"}])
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
		opened.Directory, err = m.localDirectory(actual)
	case m.file != nil && m.sums[actual] == "":
		err = errors.New("missing go.sum entry; " + tidy)
	default:
		opened.Directory, err = fetchSource(actual, m.sums[actual])
	}
	if err != nil {
		return opened, fmt.Errorf("%s: %w", wanted, err)
	}
	file, err := dependencyGoMod(opened.Directory)
	if err != nil {
		return opened, fmt.Errorf("%s: %w", wanted, err)
	}
	opened.Language = languageOf(file)
	if err := checkLanguage(wanted.String(), opened.Language); err != nil {
		return opened, err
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
	isSource := func(entry os.DirEntry) bool {
		return strings.HasSuffix(entry.Name(), ".go") && !strings.HasPrefix(entry.Name(), ".") && !entry.IsDir()
	}
	if !slices.ContainsFunc(entries, isSource) {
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
	if vendored, err := m.vendored(importPath); err != nil || vendored.Path != "" {
		return vendored, err
	}
	for _, prefix := range prefixes(importPath) {
		if prefix == clientPath && m.usesBundledClient() {
			return bundledClient(importPath)
		}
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
