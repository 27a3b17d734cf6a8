package main

import (
	"fmt"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"golang.org/x/mod/module"
)

const mainArchive = work + "/main.a"

func linkStep(modules *Modules, packages []*Package, listing []byte, output string) (Step, error) {
	godebug, err := defaultGodebug(modules, packages[len(packages)-1])
	if err != nil {
		return Step{}, err
	}
	// debug.ReadBuildInfo skips a marker of this length at each end.
	marker := strings.Repeat("-", 16)
	listing = fmt.Appendf(listing, "modinfo %q\n", marker+buildInfo(modules, packages, godebug).String()+marker)
	// The compiler refuses a modinfo line, so the linker has its own listing.
	path := archives + ".link"
	arguments := []string{"-o", output, "-importcfg", path, "-s", "-w", "-buildmode=c-shared", "-buildid="}
	arguments = append(arguments, "-X=runtime.godebugDefault="+godebug, mainArchive)
	return Step{Tool: "link", Arguments: arguments}, os.WriteFile(path, listing, 0o666)
}

func buildInfo(modules *Modules, packages []*Package, godebug string) *debug.BuildInfo {
	info := &debug.BuildInfo{Path: packages[len(packages)-1].Path, Main: debug.Module{Path: modules.main.Path, Version: "(devel)"}}
	used := map[string]bool{}
	for _, p := range packages {
		used[p.Module.Path] = true
	}
	delete(used, modules.main.Path)
	for _, path := range slices.Sorted(maps.Keys(used)) {
		wanted := module.Version{Path: path, Version: modules.required[path]}
		dependency := &debug.Module{Path: path, Version: wanted.Version}
		if actual := modules.replacement(wanted); actual == wanted {
			dependency.Sum = modules.sums[wanted]
		} else if actual.Version == "" {
			dependency.Replace = &debug.Module{Path: actual.Path, Version: "(devel)"}
		} else {
			dependency.Replace = &debug.Module{Path: actual.Path, Version: actual.Version, Sum: modules.sums[actual]}
		}
		info.Deps = append(info.Deps, dependency)
	}
	for _, setting := range [][2]string{{"DefaultGODEBUG", godebug}, {"CGO_ENABLED", "0"}, {"GOARCH", "wasm"}, {"GOOS", "wasip1"}} {
		if setting[1] != "" {
			info.Settings = append(info.Settings, debug.BuildSetting{Key: setting[0], Value: setting[1]})
		}
	}
	return info
}
