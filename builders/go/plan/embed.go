package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// These are never embedded, even with `all:`.
var versionControl = []string{".bzr", ".git", ".hg", ".svn"}

// Embedded is the compiler's -embedcfg.
type Embedded struct {
	Patterns map[string][]string
	Files    map[string]string
}

func embeddedIn(p *Package) (Embedded, error) {
	embedded := Embedded{map[string][]string{}, map[string]string{}}
	for _, pattern := range p.EmbedPatterns {
		names, err := matchEmbedded(p.Dir, pattern)
		if err != nil {
			return embedded, problemAt(p.EmbedPatternPos[pattern][0], "pattern %s: %v", pattern, err)
		}
		embedded.Patterns[pattern] = names
		for _, name := range names {
			embedded.Files[name] = filepath.Join(p.Dir, name)
		}
	}
	return embedded, nil
}

func matchEmbedded(directory, pattern string) ([]string, error) {
	glob, takesHidden := strings.CutPrefix(pattern, "all:")
	files := os.DirFS(directory)
	matches, err := fs.Glob(files, glob)
	if err != nil || glob == "." || !fs.ValidPath(glob) {
		return nil, errors.New("invalid pattern syntax")
	}
	var names []string
	for _, match := range matches {
		err := fs.WalkDir(files, match, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			isHidden := path != match && !takesHidden && strings.ContainsAny(entry.Name()[:1], "._")
			isHidden = isHidden || slices.Contains(versionControl, entry.Name())
			if entry.IsDir() && (isHidden || exists(filepath.Join(directory, path, "go.mod"))) {
				return fs.SkipDir
			}
			if entry.Type().IsRegular() && !isHidden {
				names = append(names, path)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	if len(names) == 0 {
		return nil, errors.New("no matching files found; upload them too")
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}
