package main

import (
	"cmp"
	"fmt"
	"go/token"
	"go/version"
	"maps"
	"slices"
	"strings"

	// `cargo xtask` copies this package from the pinned Go.
	"scission.io/plan/godebugs"
)

// defaultGodebug returns the program's default GODEBUG, as https://go.dev/doc/godebug#default defines it.
func defaultGodebug(modules *Modules, main *Package) (string, error) {
	settings := map[string]string{}
	if modules.file != nil {
		for _, line := range modules.file.Godebug {
			if err := checkGodebug(line.Key, line.Value); err != nil {
				return "", placed(err, modules.placeOf(line.Syntax))
			}
			settings[line.Key] = line.Value
		}
	}
	seen := map[string]token.Position{}
	for _, directive := range main.Directives {
		words := strings.Fields(directive.Text)
		if words[0] != "//go:debug" {
			continue
		}
		key, value, isPair := strings.Cut(strings.Join(words[1:], " "), "=")
		if !isPair {
			return "", problemAt(directive.Pos, "//go:debug must be followed by KEY=VALUE")
		}
		if earlier, repeats := seen[key]; repeats {
			return "", problemAt(directive.Pos, "the //go:debug setting %s is already set at %s", key, earlier)
		}
		if err := checkGodebug(key, value); err != nil {
			return "", placed(err, directive.Pos)
		}
		settings[key], seen[key] = value, directive.Pos
	}

	language := version.Lang(cmp.Or(settings["default"], "go"+modules.main.Language))
	delete(settings, "default")
	for _, known := range godebugs.All {
		if _, isSet := settings[known.Name]; !isSet && version.Compare(language, fmt.Sprint("go1.", known.Changed)) < 0 {
			settings[known.Name] = known.Old
		}
	}
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		pairs = append(pairs, key+"="+settings[key])
	}
	return strings.Join(pairs, ","), nil
}

func checkGodebug(key, value string) error {
	switch {
	case strings.ContainsAny(value, " \t,"):
		return fmt.Errorf("the value of the GODEBUG setting %s has a space or a comma; give each setting its own line", key)
	case key == "default" && (!version.IsValid(value) || isTooNew(strings.TrimPrefix(value, "go"))):
		return fmt.Errorf("the GODEBUG setting default=%s must name a version, %s or older", value, newestLanguage)
	case key != "default" && godebugs.Lookup(key) == nil:
		return fmt.Errorf("%s has no GODEBUG setting %q; remove it", newestLanguage, key)
	}
	return nil
}
