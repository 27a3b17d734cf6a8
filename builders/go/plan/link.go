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

func (b programBuild) mainArchive() string {
	return b.scratch + "/main.a"
}

func (b programBuild) addLinkStep(listing []byte, main *mainPackage) error {
	godebug, err := defaultGodebug(b.modules, b.packages[len(b.packages)-1])
	if err != nil {
		return err
	}
	// debug.ReadBuildInfo skips a marker of this length at each end.
	marker := strings.Repeat("-", 16)
	listing = fmt.Appendf(listing, "modinfo %q\n", marker+buildInfo(b.modules, b.packages, godebug).String()+marker)
	// The compiler refuses a modinfo line, so the linker has its own listing.
	path := b.scratch + "/importcfg.link"
	b.Linked = b.scratch + "/linked.wasm"
	arguments := []string{"-o", b.Linked, "-importcfg", path, "-s", "-w", "-buildmode=c-shared", "-buildid="}
	arguments = append(arguments, "-X=runtime.godebugDefault="+godebug)
	// These variables are in runtimes/go/_std/syscall.
	if b.start != "." {
		arguments = append(arguments, "-X=syscall.startDirectory="+b.start)
	}
	if main.hasMain() && !main.hasHandler() {
		arguments = append(arguments, "-X=syscall.defaultPort="+defaultPort(b.start))
	}
	b.Steps = append(b.Steps, Step{Tool: "link", Arguments: append(arguments, b.mainArchive())})
	return os.WriteFile(path, listing, 0o666)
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
