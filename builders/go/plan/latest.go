package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"
)

// latest answers the query of that name, as https://go.dev/ref/mod#version-queries defines it.
func latest(path string) (string, error) {
	list, err := fetchSmall(path, "@v/list", func([]byte) error { return nil })
	if err != nil {
		return "", err
	}
	versions := slices.DeleteFunc(strings.Fields(string(list)), func(version string) bool {
		return module.Check(path, version) != nil || module.IsPseudoVersion(version)
	})
	semver.Sort(versions)
	newest, err := preferred(path, versions)
	if err != nil {
		return "", err
	}
	// The version that would be the latest says which ones are retracted, and may retract itself.
	content, err := fetchGoMod(module.Version{Path: path, Version: newest}, "")
	if err != nil {
		return "", err
	}
	file, err := modfile.ParseLax("go.mod", content, nil)
	if err != nil {
		return "", fmt.Errorf("%s@%s: %w", path, newest, err)
	}
	isRetracted := func(version string) bool {
		return slices.ContainsFunc(file.Retract, func(retract *modfile.Retract) bool {
			return semver.Compare(retract.Low, version) <= 0 && semver.Compare(version, retract.High) <= 0
		})
	}
	chosen, err := preferred(path, slices.DeleteFunc(versions, isRetracted))
	if errors.Is(err, errMissing) || err == nil && isRetracted(chosen) {
		err = fmt.Errorf("every version of %s is retracted; to use one anyway, require it in a go.mod", path)
	}
	return chosen, err
}

// preferred returns the highest release of a sorted list, or else its highest pre-release, or else the proxy's choice.
func preferred(path string, versions []string) (string, error) {
	// A module that has adopted go.mod has left its +incompatible versions behind.
	if first := slices.IndexFunc(versions, func(version string) bool { return semver.Build(version) != "" }); first > 0 {
		content, err := fetchGoMod(module.Version{Path: path, Version: versions[first-1]}, "")
		if err != nil {
			return "", err
		}
		// This is what a proxy makes up for a version with no go.mod.
		if string(content) != "module "+modfile.AutoQuote(path)+"\n" {
			versions = versions[:first]
		}
	}
	for _, version := range slices.Backward(versions) {
		if semver.Prerelease(version) == "" {
			return version, nil
		}
	}
	if len(versions) > 0 {
		return versions[len(versions)-1], nil
	}
	var info struct{ Version string }
	_, err := fetchSmall(path, "@latest", func(content []byte) error { return json.Unmarshal(content, &info) })
	if err == nil {
		err = module.Check(path, info.Version)
	}
	return info.Version, err
}
