package main

import (
	"fmt"

	"golang.org/x/mod/module"
)

const (
	// The module for state and queues, whose sources come with the bundle. No public proxy has it.
	clientPath      = "scission.io/client"
	clientDirectory = "/env/client"
)

// usesBundledClient reports whether the upload has no way to get its own copy of that module. So it is true for a go.mod
// that replaces the module with a directory on the developer's machine, for an editor's sake.
func (m *Modules) usesBundledClient() bool {
	if m.main.Path == clientPath {
		return false
	}
	wanted := module.Version{Path: clientPath, Version: m.required[clientPath]}
	actual := m.replacement(wanted)
	switch {
	case actual == wanted:
		return m.sums[wanted] == ""
	case actual.Version == "":
		_, err := m.localDirectory(actual)
		return err != nil
	}
	return false
}

// bundledClient returns the bundle's copy of the module, if that has the package.
func bundledClient(importPath string) (Module, error) {
	file, err := dependencyGoMod(clientDirectory)
	if err != nil {
		return Module{}, err
	}
	client := Module{Path: clientPath, Directory: clientDirectory, Language: languageOf(file)}
	if client.directoryOf(importPath) == "" {
		return Module{}, fmt.Errorf("there is no package %s; import %s/state or %[2]s/queues", importPath, clientPath)
	}
	return client, nil
}
