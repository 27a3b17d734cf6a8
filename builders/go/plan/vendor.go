package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

// vendored returns the module of a package in vendor/, which has no Path if the package is not there.
func (m *Modules) vendored(importPath string) (Module, error) {
	vendor := filepath.Join(m.main.Directory, "vendor")
	within := func(path, language string) Module {
		return Module{Path: path, Directory: filepath.Join(vendor, path), Language: language}
	}
	unlisted := within(importPath, oldestLanguage)
	if unlisted.directoryOf(importPath) == "" {
		return Module{}, nil
	}
	listing, _ := readText(vendor + "/modules.txt")
	path, version, language := "", "", ""
	for line := range strings.Lines(string(listing)) {
		line = strings.TrimSpace(line)
		if _, after, found := strings.Cut(line, " go "); found && strings.HasPrefix(line, "##") {
			language, _, _ = strings.Cut(after, ";")
		} else if words := strings.Fields(line); len(words) >= 3 && words[0] == "#" {
			path, version, language = words[1], words[2], oldestLanguage
		} else if line == importPath && path != "" {
			if required := m.required[path]; required != "" && required != version {
				return Module{}, fmt.Errorf("go.mod requires %s@%s, but vendor/ has %s; run `go mod vendor`", path, required, version)
			}
			return within(path, language), checkLanguage(path+"@"+version, language)
		}
	}
	return unlisted, nil
}
